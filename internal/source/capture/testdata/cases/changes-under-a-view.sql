-- A view's lineage changes with a new heir of its table, and with what its function reads
-- since: 15
CREATE TABLE t (v int); CREATE TABLE rate (r int);
CREATE FUNCTION scale(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
CREATE VIEW plain AS SELECT v FROM t;
CREATE VIEW scaled AS SELECT scale(v) AS v FROM ONLY t;
CREATE TABLE heir () INHERITS (t);
CREATE OR REPLACE FUNCTION scale(int) RETURNS int STABLE LANGUAGE sql AS 'SELECT $1 * r FROM rate';
-- expect: t.v -> plain.v
-- expect: heir.v -> plain.v
-- expect: t.v -> scaled.v
-- expect: rate.r -> scaled.v
