-- A column that ALTER TABLE computes comes from the other columns that it names. With a function that reads tables it is a gap
-- since: 15
CREATE TABLE s (a int, b int);
CREATE FUNCTION highest() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(a) FROM s';
CREATE TABLE mixed (v int, w int); CREATE TABLE generated (v int); CREATE TABLE cast_only (v int, text int); CREATE TABLE unfed (v int, w int);
CREATE TABLE looked_up (v int); CREATE TABLE defaulted (v int); CREATE TABLE numbered (v int);
INSERT INTO mixed (w) SELECT a FROM s; INSERT INTO generated SELECT a FROM s; INSERT INTO cast_only (v) SELECT a FROM s;
ALTER TABLE mixed ALTER w SET DEFAULT 1, ALTER COLUMN v SET DATA TYPE numeric(9, 2) USING coalesce(v, "w");
ALTER TABLE generated ADD twice int GENERATED ALWAYS AS (v * 2) STORED;
ALTER TABLE cast_only ALTER v TYPE text USING v::text || 'text', ALTER text TYPE bigint, ADD n int DEFAULT 1;
ALTER TABLE unfed ALTER v TYPE bigint USING w, ADD twice int GENERATED ALWAYS AS (w * 2) STORED;
ALTER TABLE looked_up ALTER v TYPE bigint USING highest();
ALTER TABLE defaulted ADD w int DEFAULT highest();
CREATE TEMP TABLE work (v int); INSERT INTO work SELECT b FROM s;
ALTER TABLE work ADD n int GENERATED ALWAYS AS IDENTITY, ADD twice int GENERATED ALWAYS AS (v * 2) STORED;
INSERT INTO numbered SELECT v + n FROM work;
-- expect: s.a -> mixed.w
-- reaches: s.a -> mixed.v
-- expect: s.a -> generated.v
-- reaches: s.a -> generated.twice
-- never: s.a -> cast_only.text
-- expect: s.a -> cast_only.v
-- expect: gap looked_up
-- expect: gap defaulted
-- expect: s.b -> numbered.v
