-- A deferred constraint fails the commit after the statement has run
-- since: 15
CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int UNIQUE INITIALLY DEFERRED);
INSERT INTO s VALUES (1, 1, 1), (1, 1, 2);
INSERT INTO t SELECT a FROM s;
BEGIN; INSERT INTO t SELECT b FROM s; COMMIT;
INSERT INTO t SELECT c FROM s;
-- errors: 2
-- expect: s.c -> t.v
