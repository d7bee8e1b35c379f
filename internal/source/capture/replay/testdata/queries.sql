-- Queries that differ only in literals are counted together, whether or not they commit
CREATE TABLE s (a int, b text); CREATE TABLE t (v int);
SELECT a FROM s WHERE b = 'secret';
BEGIN; SELECT a FROM s WHERE b = 'other'; ROLLBACK;
SELECT * FROM s;
SELECT 1;
PREPARE p AS SELECT count(*) FROM t;
EXECUTE p; EXECUTE p; EXECUTE p;
TRUNCATE t;
INSERT INTO t SELECT a FROM s;
SET debug_print_parse = off;
SELECT b FROM s;
-- gives: put s
-- gives: put t
-- gives: retire t
-- gives: s.a -> t.v
-- counts: 2 of SELECT a FROM s WHERE b = ?: READ s.a, READ s.b
-- counts: 1 of SELECT * FROM s: STAR s.a, STAR s.b
-- counts: 3 of PREPARE p AS SELECT count(*) FROM t: t
-- counts: 1 of TRUNCATE t: WRITE t.
-- counts: 1 of INSERT INTO t SELECT a FROM s: READ s.a, WRITE t.v, rebuilds t
-- counts: 1 of SELECT b FROM s: gap for s
