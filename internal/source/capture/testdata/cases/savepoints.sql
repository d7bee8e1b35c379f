-- Savepoints: nested, released, with one name, and after an error
-- since: 15
CREATE TABLE s (a int, b int, c int, d int, e int, f int, g int); CREATE TABLE t (v int);
BEGIN;
INSERT INTO t SELECT a FROM s;
SAVEPOINT one;
INSERT INTO t SELECT b FROM s;
SAVEPOINT "Two";
INSERT INTO t SELECT c FROM s;
RELEASE SAVEPOINT "Two";
ROLLBACK TO SAVEPOINT one;
INSERT INTO t SELECT d FROM s;
SAVEPOINT one;
INSERT INTO t SELECT e FROM s;
INSERT INTO t SELECT a FROM s;
CREATE VIEW undone AS SELECT f FROM s;
ALTER TABLE s RENAME a TO z;
SELECT 1 / (count(*)) FROM s;
ROLLBACK WORK TO one;
INSERT INTO t SELECT g FROM s;
RELEASE one;
COMMIT;
-- errors: 1
-- expect: s.a -> t.v
-- expect: s.d -> t.v
-- expect: s.g -> t.v
