-- case: a column that only a filter names is renamed
-- verdict: BREAKS
-- prints: public.item.price is renamed to cost  (change.sql:2)
-- schema
CREATE TABLE item (id int PRIMARY KEY, name text, price int, note text);
CREATE TABLE shelf (item int, place text);
-- workload
SELECT name FROM item WHERE price > 5;
SELECT place FROM shelf JOIN item ON id = item ORDER BY name;
-- change
ALTER TABLE item DROP COLUMN note;
ALTER TABLE item RENAME price TO cost;

-- case: two columns of one statement go
-- verdict: BREAKS
-- prints: public.item.price is dropped
-- prints: public.item.name is dropped
-- change
ALTER TABLE item DROP price, DROP name;

-- case: the everyday additions pass in silence
-- verdict: SAFE
-- prints: no findings
-- change
CREATE TABLE maker (id serial PRIMARY KEY, title text NOT NULL UNIQUE);
ALTER TABLE item ADD COLUMN maker_id int REFERENCES maker DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX CONCURRENTLY ON item (maker_id);
COMMENT ON COLUMN item.note IS 'unused';
GRANT SELECT ON item TO reader;
ALTER TABLE item DROP COLUMN note CASCADE;

-- case: a column is renamed and renamed back
-- verdict: SAFE
-- change
ALTER TABLE item RENAME price TO cost;
ALTER TABLE item RENAME cost TO price;

-- case: a column is copied and swapped in
-- verdict: SAFE
-- prints: CHANGES  public.item.price is replaced
-- change
ALTER TABLE item ADD COLUMN price_new bigint;
UPDATE item SET price_new = price;
ALTER TABLE item DROP COLUMN price;
ALTER TABLE item RENAME price_new TO price;

-- case: the drop is rolled back
-- verdict: SAFE
-- change
BEGIN;
ALTER TABLE item DROP COLUMN price;
ROLLBACK;

-- case: the drop is dynamic
-- verdict: BREAKS
-- change
DO $$ BEGIN EXECUTE format('ALTER TABLE %I DROP COLUMN %I', 'item', 'pri' || 'ce'); END $$;

-- case: a rename makes a name ambiguous
-- verdict: BREAKS
-- change
ALTER TABLE item RENAME note TO place;

-- case: a table is dropped
-- verdict: BREAKS
-- prints: public.shelf is dropped
-- change
DROP TABLE shelf;

-- case: the database's search path changes
-- verdict: BREAKS
-- change
CREATE SCHEMA elsewhere;
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = elsewhere', current_database()); END $$;

-- case: a table moves, and the search path follows
-- verdict: SAFE
-- change
CREATE SCHEMA stock;
ALTER TABLE item SET SCHEMA stock;
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, stock', current_database()); END $$;

-- case: a new table hides one further along the path
-- verdict: BREAKS
-- silent: SELECT 'shelf'::regclass::oid
-- change
CREATE SCHEMA owner;
CREATE TABLE owner.shelf (item int, place text);

-- case: a session sets its own search path
-- verdict: BREAKS
-- schema
CREATE SCHEMA app;
CREATE TABLE app."Order" ("Total" int, "select" int, spare int);
-- workload
SET search_path = app;
SELECT "Total" FROM "Order";
-- change
ALTER TABLE app."Order" DROP "Total";

-- case: a session sets its own search path, and names something else
-- verdict: SAFE
-- change
ALTER TABLE app."Order" DROP spare;

-- case: a prepared statement, a cursor and a job's temporary table
-- verdict: BREAKS
-- prints: 4 BREAKS
-- schema
CREATE TABLE sale (a int, b int, c int, d date, spare int);
-- workload
PREPARE p (int) AS SELECT a FROM sale WHERE d > now() - interval '1 day' LIMIT $1;
EXECUTE p (3);
BEGIN; DECLARE c CURSOR FOR SELECT b FROM sale; FETCH c; COMMIT;
CREATE TEMP TABLE work AS SELECT c, extract(year FROM d) AS year FROM sale;
SELECT sum(CASE WHEN year > 2000 THEN 1 ELSE 0 END) FROM work;
-- change
ALTER TABLE sale DROP a, DROP b;
ALTER TABLE sale RENAME TO sold;
CREATE VIEW sale AS SELECT c, d FROM sold;
CREATE TEMP TABLE work (c int);
ALTER VIEW sale RENAME c TO e;

-- case: those three, and a column that none names
-- verdict: SAFE
-- change
ALTER TABLE sale DROP spare;

-- case: a partition loses the column with its parent
-- verdict: BREAKS
-- schema
CREATE TABLE event (day date, kind text, body text) PARTITION BY RANGE (day);
CREATE TABLE event_old PARTITION OF event DEFAULT;
CREATE TABLE base (id int, tag text);
CREATE TABLE heir (tag text) INHERITS (base);
-- workload
SELECT kind FROM event_old;
INSERT INTO event (day) VALUES ('2020-01-01');
SELECT tag FROM heir;
-- change
ALTER TABLE event DROP kind;

-- case: a child that has the column in its own right keeps it
-- verdict: SAFE
-- change
ALTER TABLE base DROP tag;

-- case: a child's column is renamed with its parent's
-- verdict: BREAKS
-- change
ALTER TABLE base RENAME tag TO label;

-- case: the last partition is detached
-- verdict: BREAKS
-- change
ALTER TABLE event DETACH PARTITION event_old;

-- case: a json column under DISTINCT *
-- verdict: BREAKS
-- schema
CREATE TABLE visit (id int, page text);
-- workload
SELECT DISTINCT * FROM visit;
-- change
ALTER TABLE visit ADD extra json;

-- case: a jsonb column under DISTINCT *
-- verdict: SAFE
-- change
ALTER TABLE visit ADD extra jsonb;

-- case: a sequence that a literal names
-- verdict: UNKNOWN
-- schema
CREATE SEQUENCE invoice_no;
-- workload
SELECT nextval('invoice_no');
-- change
ALTER SEQUENCE invoice_no RENAME TO bill_no;
