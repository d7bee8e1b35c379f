-- A TRUNCATE in a function takes effect in its turn
-- since: 15
CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int); CREATE TABLE u (v int);
CREATE TEMP TABLE work (v int);
INSERT INTO t SELECT a FROM s; INSERT INTO work SELECT b FROM s;
CREATE FUNCTION move() RETURNS void LANGUAGE sql AS 'TRUNCATE t; INSERT INTO t SELECT v FROM work; TRUNCATE work';
SELECT move();
INSERT INTO work SELECT c FROM s;
INSERT INTO u SELECT v FROM work;
-- expect: s.b -> t.v
-- expect: s.c -> u.v
