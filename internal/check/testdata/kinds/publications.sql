-- case: a published column is renamed
-- verdict: BREAKS
-- silent: SELECT attnames FROM pg_publication_tables
-- schema
CREATE TABLE stock (id int PRIMARY KEY, units int, bin text, note text, site int);
CREATE PUBLICATION feed FOR TABLE stock (id, units, bin);
CREATE TABLE price (id int PRIMARY KEY, cents int);
CREATE PUBLICATION whole FOR TABLE price WHERE (id > 0);
-- workload
UPDATE stock SET units = 0 WHERE id = 1;
-- change
ALTER TABLE stock RENAME bin TO shelf;

-- case: a column outside the list is renamed, and another dropped
-- verdict: SAFE
-- change
ALTER TABLE stock RENAME note TO remark;
ALTER TABLE stock DROP site CASCADE;

-- case: CASCADE takes the table out
-- verdict: BREAKS
-- silent: SELECT count(*) FROM pg_publication_tables
-- prints: falls out of the publication
-- change
ALTER TABLE stock DROP bin CASCADE;

-- case: the list is mended first
-- verdict: SAFE
-- change
ALTER PUBLICATION feed SET TABLE stock (id, units);
ALTER TABLE stock DROP bin;

-- case: a published table is renamed
-- verdict: BREAKS
-- silent: SELECT tablename FROM pg_publication_tables
-- change
ALTER TABLE price RENAME TO cost;

-- case: a published table is swapped for another
-- verdict: BREAKS
-- silent: SELECT tablename FROM pg_publication_tables
-- change
CREATE TABLE price_new (LIKE price INCLUDING ALL);
ALTER TABLE price RENAME TO price_old;
ALTER TABLE price_new RENAME TO price;

-- case: a column under a row filter is retyped
-- verdict: BREAKS
-- change
ALTER TABLE price ALTER id TYPE bigint;

-- case: the identity outgrows the list
-- verdict: BREAKS
-- change
ALTER TABLE stock REPLICA IDENTITY FULL;

-- case: the key goes where nothing updates
-- verdict: SAFE
-- change
ALTER TABLE price DROP CONSTRAINT price_pkey;

-- case: a table with no key is published
-- verdict: BREAKS
-- schema
CREATE TABLE hit (day int, n int) PARTITION BY LIST (day);
CREATE TABLE hit_1 PARTITION OF hit FOR VALUES IN (1);
INSERT INTO hit VALUES (1, 1);
-- workload
UPDATE hit SET n = 2 WHERE day = 1;
-- change
CREATE PUBLICATION feed FOR TABLE hit;

-- case: a table with no key is published whole
-- verdict: SAFE
-- change
ALTER TABLE hit_1 REPLICA IDENTITY FULL;
CREATE PUBLICATION feed FOR TABLE hit;
