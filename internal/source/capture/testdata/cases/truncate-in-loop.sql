-- A TRUNCATE in a loop runs before each round that is seen
-- since: 15
CREATE TABLE s (a int, b int);
CREATE TABLE varied (v int); CREATE TABLE gathered (v int); CREATE TABLE steady (v int); CREATE TABLE branched (v int);
DO $$ DECLARE c text; BEGIN
  TRUNCATE gathered; -- before the loop
  FOREACH c IN ARRAY '{a,b}'::text[] LOOP
    TRUNCATE varied, steady, branched;
    EXECUTE format('INSERT INTO varied SELECT %I FROM s', c);
    EXECUTE format('INSERT INTO gathered SELECT %I FROM s', c);
    INSERT INTO steady SELECT a FROM s;
    INSERT INTO steady SELECT b FROM s;
    IF c = 'a' THEN
      INSERT INTO branched SELECT a FROM s;
    ELSE
      INSERT INTO branched SELECT b FROM s;
    END IF;
  END LOOP;
END $$;
CREATE TABLE committed (v int); CREATE TABLE patched (v int, w int);
CREATE PROCEDURE rounds() LANGUAGE plpgsql AS $$ DECLARE c text; BEGIN
  FOREACH c IN ARRAY '{a,b}'::text[] LOOP
    TRUNCATE committed; EXECUTE format('INSERT INTO committed SELECT %I FROM s', c);
    TRUNCATE patched; INSERT INTO patched SELECT a FROM s; UPDATE patched SET w = b FROM s;
    COMMIT;
  END LOOP;
END $$;
CALL rounds();
-- expect: s.b -> varied.v
-- expect: s.a -> gathered.v
-- expect: s.b -> gathered.v
-- expect: s.a -> steady.v
-- expect: s.b -> steady.v
-- expect: s.b -> branched.v
-- expect: s.b -> committed.v
-- expect: s.a -> patched.v
-- expect: s.b -> patched.w
