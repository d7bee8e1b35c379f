-- A value that is pasted into the text of a DO block cannot be followed, and is a gap
CREATE TABLE s (a int); CREATE TABLE u (d int); CREATE TABLE t (v int); CREATE TABLE p (y int, z int);
INSERT INTO s VALUES (7);
DO $$ DECLARE n int; BEGIN
  SELECT a INTO n FROM s;
  EXECUTE format('DO $inner$ BEGIN EXECUTE %L; END $inner$', format('INSERT INTO t VALUES (%s)', n));
  EXECUTE format('DO $inner$ BEGIN EXECUTE %L; END $inner$', format('INSERT INTO p SELECT d, %s FROM u', n));
END $$;
CREATE TABLE q (y int, z int);
DO $$ DECLARE n int; BEGIN
  SELECT a INTO n FROM s;
  EXECUTE format('DO $inner$ BEGIN INSERT INTO q SELECT d, %s FROM u; END $inner$', n);
END $$;
-- expect: gap t
-- expect: u.d -> p.y
-- expect: gap p
-- expect: u.d -> q.y
-- expect: gap q
