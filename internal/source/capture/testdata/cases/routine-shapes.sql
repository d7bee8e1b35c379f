-- Cursors, OUT and INOUT, recursion, a function within a view, a table that a procedure makes, and a condition on a write
CREATE TABLE stock_in (a int, b int, c int, d int, e int, open bool); INSERT INTO stock_in VALUES (1, 2, 3, 4, 5, true);
CREATE TABLE fetched (v int); CREATE TABLE handed (v int); CREATE TABLE deep (v int); CREATE TABLE gated (v int);
CREATE PROCEDURE pick(INOUT v int) LANGUAGE plpgsql AS $$ BEGIN SELECT b INTO v FROM stock_in; END $$;
CREATE FUNCTION descend(n int, v int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  IF n > 0 THEN PERFORM descend(n - 1, v); ELSE INSERT INTO deep VALUES (v); END IF;
END $$;
CREATE PROCEDURE nightly() LANGUAGE plpgsql AS $$ DECLARE cur CURSOR FOR SELECT a FROM stock_in; v int; BEGIN
  OPEN cur; FETCH cur INTO v; CLOSE cur;
  INSERT INTO fetched VALUES (v);
  v := NULL; CALL pick(v);
  INSERT INTO handed VALUES (v);
  PERFORM descend(5, c) FROM stock_in;
  SELECT d INTO v FROM stock_in;
  DROP TABLE IF EXISTS made;
  CREATE TABLE made AS SELECT v AS held;
  IF (SELECT open FROM stock_in) THEN INSERT INTO gated VALUES (1); END IF;
END $$;
CALL nightly(); CALL nightly();
CREATE FUNCTION inner_part() RETURNS int LANGUAGE sql AS 'SELECT a FROM stock_in';
CREATE FUNCTION outer_part() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN inner_part(); END';
CREATE VIEW shown AS SELECT outer_part() AS v;
CREATE OR REPLACE FUNCTION inner_part() RETURNS int LANGUAGE sql AS 'SELECT e FROM stock_in';
-- expect: stock_in.a -> fetched.v
-- expect: stock_in.b -> handed.v
-- expect: stock_in.c -> deep.v
-- expect: stock_in.d -> made.held
-- expect: stock_in.e -> shown.v
-- indirect: stock_in.open -> gated
