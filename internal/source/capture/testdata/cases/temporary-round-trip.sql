-- Rows that leave a table and come back keep their lineage. A CTE can drain a temporary table
-- since: 15
CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int); CREATE TABLE u (v int); CREATE TABLE w (v int); CREATE TABLE x (v int);
INSERT INTO t SELECT a FROM s;
CREATE TEMP TABLE work (v int);
INSERT INTO work SELECT DISTINCT v FROM t;
TRUNCATE t;
INSERT INTO t SELECT v FROM work;
WITH drained AS (DELETE FROM work RETURNING v) INSERT INTO u SELECT v FROM drained WHERE v > 0;
INSERT INTO work SELECT b FROM s;
INSERT INTO w SELECT v FROM work;
ALTER TABLE work ADD twice int GENERATED ALWAYS AS (v * 2) STORED;
INSERT INTO x SELECT twice FROM work;
CREATE TABLE y (v int); CREATE TEMP TABLE whole (v int) PARTITION BY LIST (v); CREATE TEMP TABLE part (v int);
INSERT INTO part SELECT c FROM s;
ALTER TABLE whole ATTACH PARTITION part DEFAULT;
INSERT INTO y SELECT v FROM whole;
CREATE TABLE z (v int); INSERT INTO z SELECT a FROM s;
CREATE TEMP TABLE backup (v int); INSERT INTO backup TABLE z;
TRUNCATE z; INSERT INTO z SELECT b FROM s;
-- expect: s.a -> z.v
-- expect: s.b -> z.v
-- expect: gap z
-- expect: gap y
-- expect: s.a -> t.v
-- expect: t.v -> u.v
-- expect: s.b -> w.v
-- expect: gap x
