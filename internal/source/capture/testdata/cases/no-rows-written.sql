-- With no row written there is no transaction ID, and only the log tells the outcome
-- since: 15
CREATE TABLE s (a int, b int, c int, d int, e int, f int, g int, h int); CREATE TABLE t (v int);
START TRANSACTION; INSERT INTO t SELECT a FROM s; END;
BEGIN; INSERT INTO t SELECT b FROM s; ABORT;
BEGIN; INSERT INTO t SELECT c FROM s; SELECT 1 / count(*) FROM s; COMMIT;
BEGIN; INSERT INTO t SELECT d FROM s; COMMIT AND CHAIN; INSERT INTO t SELECT e FROM s; ROLLBACK AND CHAIN; INSERT INTO t SELECT f FROM s;
\connect
BEGIN; INSERT INTO t SELECT g FROM s;
\connect
INSERT INTO t SELECT h FROM s;
-- errors: 1
-- expect: s.a -> t.v
-- expect: s.d -> t.v
-- expect: s.h -> t.v
