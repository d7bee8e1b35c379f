-- What a temporary table holds is per connection, and follows rollback, TRUNCATE and ON COMMIT
-- since: 15
CREATE TABLE s (a int, b int, c int, d int, e int, f int); CREATE TABLE t1 (v int); CREATE TABLE t2 (v int); CREATE TABLE t3 (v int); CREATE TABLE t4 (v int);
CREATE TEMP TABLE work (v int); CREATE TEMP TABLE more (v int);
INSERT INTO work SELECT a FROM s;
BEGIN; INSERT INTO work SELECT b FROM s; ROLLBACK;
INSERT INTO more SELECT v FROM work;
CREATE TEMP VIEW peek AS SELECT v FROM more;
INSERT INTO t1 SELECT v FROM peek;
TRUNCATE work;
INSERT INTO work SELECT c FROM s;
INSERT INTO t2 SELECT v FROM work;
\connect
CREATE TEMP TABLE work (v int) ON COMMIT DELETE ROWS;
INSERT INTO work SELECT d FROM s;
BEGIN; INSERT INTO work SELECT e FROM s; INSERT INTO t3 SELECT v FROM work; COMMIT;
BEGIN; CREATE TEMP TABLE t4 (v int) ON COMMIT DROP; COMMIT;
INSERT INTO t4 SELECT a FROM s;
TRUNCATE t4;
INSERT INTO t4 SELECT f FROM s;
-- expect: s.a -> t1.v
-- expect: s.c -> t2.v
-- expect: s.e -> t3.v
-- expect: s.f -> t4.v
