-- A TRUNCATE that ran unseen counts. One that a handler may have undone is a gap where that would change the answer
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE same (v int); CREATE TABLE patched (v int); CREATE TABLE wiped (v int); CREATE TABLE undone (v int);
CREATE TABLE guarded (v int); CREATE TABLE guarded_same (v int); CREATE TABLE cleared (v int);
CREATE PROCEDURE reload() LANGUAGE plpgsql AS $$ BEGIN
  TRUNCATE same, patched, cleared;
  INSERT INTO same SELECT a FROM s; INSERT INTO same SELECT b FROM s; INSERT INTO patched SELECT a FROM s; INSERT INTO cleared SELECT a FROM s;
END $$;
CALL reload();
INSERT INTO patched SELECT b FROM s; INSERT INTO cleared SELECT b FROM s;
CALL reload();
TRUNCATE cleared; INSERT INTO cleared SELECT b FROM s;
CREATE FUNCTION wipe() RETURNS void LANGUAGE plpgsql AS $$ BEGIN TRUNCATE wiped; END $$;
SELECT wipe(); INSERT INTO wiped SELECT a FROM s;
SELECT wipe(); INSERT INTO wiped SELECT b FROM s;
CREATE PROCEDURE empty_it() LANGUAGE plpgsql AS $$ BEGIN TRUNCATE undone; END $$;
CALL empty_it(); INSERT INTO undone SELECT a FROM s;
BEGIN; CALL empty_it(); ROLLBACK; INSERT INTO undone SELECT b FROM s;
INSERT INTO guarded SELECT a FROM s; INSERT INTO guarded_same SELECT b FROM s;
DO $$ BEGIN
  TRUNCATE guarded, guarded_same; INSERT INTO guarded SELECT b FROM s; INSERT INTO guarded_same SELECT b FROM s;
EXCEPTION WHEN OTHERS THEN RAISE WARNING 'failed'; END $$;
-- expect: s.a -> same.v
-- expect: s.b -> same.v
-- expect: s.a -> patched.v
-- expect: s.b -> cleared.v
-- expect: s.b -> wiped.v
-- expect: s.a -> undone.v
-- expect: s.b -> undone.v
-- expect: s.a -> guarded.v
-- expect: s.b -> guarded.v UNVERIFIED
-- expect: gap guarded
-- expect: s.b -> guarded_same.v UNVERIFIED
