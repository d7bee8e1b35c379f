-- case: CASCADE takes a view that nothing has read
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_views
-- prints: 2 BREAKS
-- schema
CREATE TABLE box (id int, w int, h int, tag text, kind text, code text, area int GENERATED ALWAYS AS (w * 2) STORED);
CREATE INDEX by_code ON box (code);
CREATE VIEW tall AS SELECT id, h FROM box;
CREATE VIEW tallest AS SELECT id FROM tall;
CREATE FUNCTION noop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER on_tag BEFORE UPDATE OF tag ON box FOR EACH ROW EXECUTE FUNCTION noop();
CREATE POLICY by_kind ON box USING (kind = 'a');
-- workload
SELECT id FROM box;
-- change
ALTER TABLE box DROP h CASCADE;

-- case: CASCADE takes a view of a view that is made again
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_views
-- change
DROP VIEW tall CASCADE;
CREATE VIEW tall AS SELECT id, h, w FROM box;

-- case: CASCADE takes views that are made again
-- verdict: SAFE
-- change
ALTER TABLE box DROP h CASCADE;
CREATE VIEW tall AS SELECT id FROM box;
CREATE VIEW tallest AS SELECT id FROM tall;

-- case: the views are dropped by name
-- verdict: SAFE
-- change
DROP VIEW IF EXISTS public.tallest, tall CASCADE;
ALTER TABLE box DROP h CASCADE;

-- case: CASCADE takes a trigger with its column
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_trigger
-- change
ALTER TABLE box DROP tag CASCADE;

-- case: CASCADE takes a trigger with its function
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_trigger
-- change
DROP FUNCTION noop CASCADE;

-- case: CASCADE takes a generated column
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_attrdef
-- change
ALTER TABLE box DROP w CASCADE;

-- case: the generated column, the trigger and the policy are dropped by name
-- verdict: SAFE
-- change
DROP TRIGGER on_tag ON box;
DROP POLICY IF EXISTS by_kind ON public.box;
ALTER TABLE box DROP area, DROP COLUMN w CASCADE, DROP tag CASCADE, DROP kind CASCADE;

-- case: CASCADE takes only an index
-- verdict: SAFE
-- prints: REMOVES  index public.box.by_code is dropped
-- change
ALTER TABLE box DROP code CASCADE;

-- case: a table takes its own parts with it
-- verdict: SAFE
-- workload
SELECT 1;
-- change
DROP VIEW tallest, tall;
DROP TABLE box CASCADE;

-- case: a table is made anew without its trigger
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_trigger
-- change
DROP VIEW tallest, tall;
DROP TABLE box;
CREATE TABLE box (id int);
