-- The second call logs only its dynamic statement. The DELETE before it surely ran, and the INSERT after it may have
CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int);
CREATE PROCEDURE load(source text) LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM t;
  EXECUTE format('INSERT INTO t SELECT %I FROM s', source);
  IF source <> 'secret' THEN INSERT INTO t SELECT c FROM s; END IF;
END $$;
CALL load('a');
CALL load('b');
-- gives: put s
-- gives: put t
-- gives: retire t
-- gives: s.a -> t.v
-- gives: s.c -> t.v
-- gives: retire t
-- gives: s.b -> t.v
-- gives: s.c -> t.v UNVERIFIED
