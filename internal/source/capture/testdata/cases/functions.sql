-- Functions of both languages. One that is only created gives nothing. Only plans show which of the statements that a session has bound ran again
-- since: 15
CREATE TABLE vat (a int, b int, c int, d int, e int, f int, g int, h int); CREATE TABLE cask (v int, w int);
CREATE FUNCTION never() RETURNS void LANGUAGE sql AS 'INSERT INTO cask (v) SELECT a FROM vat';
CREATE FUNCTION two() RETURNS void LANGUAGE sql AS 'SELECT 1; INSERT INTO cask (v) SELECT b FROM vat; INSERT INTO cask (w) SELECT c FROM vat';
CREATE FUNCTION standard() RETURNS void LANGUAGE sql BEGIN ATOMIC INSERT INTO cask (v) SELECT d FROM vat; END;
CREATE FUNCTION choose(first bool) RETURNS void LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  IF first THEN INSERT INTO cask (v) SELECT e FROM vat; ELSE INSERT INTO cask (v) SELECT f FROM vat; END IF;
  FOR r IN INSERT INTO cask (w) SELECT g FROM vat RETURNING w LOOP END LOOP;
END $$;
BEGIN; SELECT two(), standard(), choose(true), choose(false); ROLLBACK;
SELECT two(); SELECT * FROM standard(); SELECT choose(true) FROM generate_series(1, 3);
DO $$ BEGIN UPDATE cask SET w = h FROM vat; END $$;
-- expect: vat.h -> cask.w
-- expect: vat.b -> cask.v
-- expect: vat.c -> cask.w
-- expect: vat.d -> cask.v
-- with plans: vat.e -> cask.v
-- with plans: vat.g -> cask.w
-- without plans: vat.e -> cask.v UNVERIFIED
-- without plans: vat.g -> cask.w UNVERIFIED
-- without plans: vat.f -> cask.v UNVERIFIED
