-- A parameter is a gap where EXECUTE computes it with a function, or runs inside one
CREATE TABLE s (a int, b int);
CREATE TABLE computed (v int, w int); CREATE TABLE plain (v int, w int); CREATE TABLE pasted (v int, w int);
CREATE FUNCTION highest() RETURNS int LANGUAGE sql AS 'SELECT max(b) FROM s';
PREPARE fill_computed (int) AS INSERT INTO computed SELECT a, $1 FROM s;
PREPARE fill_plain (int) AS INSERT INTO plain SELECT a, $1 FROM s;
PREPARE fill_pasted (int) AS INSERT INTO pasted SELECT a, $1 FROM s;
PREPARE pick (int) AS SELECT a, $1 AS w FROM s;
EXECUTE fill_computed (1);
EXECUTE fill_computed (highest());
BEGIN; EXECUTE fill_plain (highest()); ROLLBACK;
EXECUTE fill_plain (1);
CREATE TABLE made AS EXECUTE pick (highest());
DO $$ BEGIN EXECUTE format('EXECUTE fill_pasted (%L)', highest()); END $$;
-- expect: s.a -> computed.v
-- expect: gap computed
-- expect: s.a -> plain.v
-- expect: s.a -> pasted.v
-- expect: gap pasted
-- expect: s.a -> made.a
-- expect: gap made
