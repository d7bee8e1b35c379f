-- Only what commits is published, in the order in which it ran
CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int);
BEGIN; INSERT INTO t SELECT a FROM s; ROLLBACK;
BEGIN; SAVEPOINT x; INSERT INTO t SELECT b FROM s; ROLLBACK TO x; INSERT INTO t SELECT c FROM s; COMMIT;
TRUNCATE t;
INSERT INTO t SELECT a FROM s;
DELETE FROM t USING s WHERE v = b;
ALTER TABLE t RENAME TO u;
DROP TABLE u;
-- gives: put s
-- gives: put t
-- gives: s.c -> t.v
-- gives: retire t
-- gives: s.a -> t.v
-- gives: s.b filters t
-- gives: put u
-- gives: drop u
