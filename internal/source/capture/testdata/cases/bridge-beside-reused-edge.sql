-- A later load passes the same work table and one more, so its bridge has the pair of the first load's edge
CREATE TABLE s (a text, b text); CREATE TABLE t (v text);
CREATE TABLE w1 AS SELECT a AS x FROM s;
INSERT INTO t SELECT x FROM w1;
DROP TABLE w1;
CREATE TABLE w1 AS SELECT b AS x FROM s;
CREATE TABLE w0 AS SELECT x FROM w1;
INSERT INTO t SELECT x FROM w0;
DROP TABLE w0;
-- reaches: s.a -> t.v
-- reaches: s.b -> t.v
