-- A TRUNCATE that runs unseen has its turn among the writes, whoever calls its function
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE middle (v int); CREATE TABLE one_line (v int); CREATE TABLE last (v int); CREATE TABLE emptied (v int);
CREATE PROCEDURE reuse() LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO middle SELECT a FROM s;
  TRUNCATE middle;
  INSERT INTO middle SELECT b FROM s;
  INSERT INTO one_line SELECT a FROM s; TRUNCATE one_line; INSERT INTO one_line SELECT b FROM s;
  INSERT INTO last SELECT a FROM s;
  INSERT INTO emptied SELECT a FROM s;
  TRUNCATE last, emptied;
END $$;
CALL reuse(); CALL reuse(); CALL reuse();
INSERT INTO last SELECT b FROM s;
CREATE TABLE assigned (v int);
CREATE FUNCTION wipe() RETURNS int LANGUAGE plpgsql AS $$ BEGIN TRUNCATE assigned; RETURN 0; END $$;
CREATE PROCEDURE load_b() LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN n := wipe(); INSERT INTO assigned SELECT b FROM s; END $$;
SELECT wipe(); INSERT INTO assigned SELECT a FROM s;
CALL load_b();
CREATE TABLE appended (v int);
CREATE FUNCTION clear() RETURNS void LANGUAGE plpgsql AS $$ BEGIN TRUNCATE appended; END $$;
SELECT clear(); INSERT INTO appended SELECT a FROM s;
GRANT EXECUTE ON FUNCTION clear() TO PUBLIC; INSERT INTO appended SELECT b FROM s;
-- expect: s.b -> middle.v
-- expect: s.b -> one_line.v
-- expect: s.b -> last.v
-- expect: s.a -> emptied.v
-- expect: s.b -> assigned.v
-- expect: s.a -> appended.v
-- expect: s.b -> appended.v
