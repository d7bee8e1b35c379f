-- case: a temporary table follows the table that it is like
-- verdict: SAFE
-- schema
CREATE TABLE src (id int, a int, spare int);
CREATE TABLE dst (a int);
CREATE TABLE side (id int, b int);
-- workload
CREATE TEMP TABLE work (LIKE src);
INSERT INTO work SELECT * FROM src;
INSERT INTO dst SELECT a FROM work;
-- change
ALTER TABLE src DROP spare, ADD other text;

-- case: a job reads a column by way of its temporary table
-- verdict: BREAKS
-- change
ALTER TABLE src DROP a;

-- case: a star outgrows a temporary table
-- verdict: UNKNOWN
-- workload
CREATE TEMP TABLE work (id int, a int, spare int);
INSERT INTO work SELECT * FROM src;
INSERT INTO dst SELECT a FROM work;
-- change
ALTER TABLE src ADD other int;

-- case: a star over a join would make a table with two columns of one name
-- verdict: BREAKS
-- workload
CREATE TEMP TABLE joined AS SELECT * FROM src JOIN side USING (id);
-- change
ALTER TABLE side ADD spare int;

-- case: a report takes a key of the whole row
-- verdict: UNKNOWN
-- may work
-- workload
SELECT to_jsonb(s) ->> 'a' FROM src s;
-- change
ALTER TABLE src DROP a;

-- case: a report takes the whole row
-- verdict: SAFE
-- workload
SELECT json_agg(s) FROM src s;
-- change
ALTER TABLE src DROP a;

-- case: a job's maintenance names the table
-- verdict: BREAKS
-- workload
BEGIN; LOCK TABLE side IN SHARE MODE; COMMIT;
-- change
ALTER TABLE side RENAME TO other;

-- case: a job analyzes a column
-- verdict: UNKNOWN
-- schema
CREATE TABLE src (id int, a int);
-- workload
ANALYZE src (a);
-- change
ALTER TABLE src DROP a;

-- case: a job makes a view, reads it and drops it
-- verdict: BREAKS
-- prints: CREATE VIEW step
-- schema
CREATE TABLE src (id int PRIMARY KEY, a int, b int, key int);
CREATE TABLE dst (id int, ref int, n int);
-- workload
CREATE VIEW step AS SELECT a FROM src; INSERT INTO dst (n) SELECT a FROM step; DROP VIEW step;
CREATE VIEW step AS SELECT a FROM src; INSERT INTO dst (n) SELECT a FROM step; DROP VIEW step;
-- change
ALTER TABLE src DROP a;

-- case: a column that the job's view does not name
-- verdict: SAFE
-- change
ALTER TABLE src DROP b;

-- case: a job's view stays between its runs, and follows a rename that the job does not
-- verdict: BREAKS
-- workload
DROP VIEW IF EXISTS step; CREATE VIEW step AS SELECT a FROM src;
DROP VIEW IF EXISTS step; CREATE VIEW step AS SELECT a FROM src;
-- change
ALTER TABLE src RENAME a TO c;

-- case: a load drops an index and makes it again
-- verdict: BREAKS
-- prints: column "a" does not exist
-- workload
DROP INDEX IF EXISTS by_a; CREATE INDEX CONCURRENTLY by_a ON src (a) WHERE b > 0;
DROP INDEX IF EXISTS by_a; CREATE INDEX CONCURRENTLY by_a ON src (a) WHERE b > 0;
-- change
ALTER TABLE src DROP a;

-- case: the predicate of the load's index
-- verdict: BREAKS
-- change
ALTER TABLE src RENAME b TO c;

-- case: a column that the load's index does not name
-- verdict: SAFE
-- change
ALTER TABLE src DROP key;

-- case: a job's index needs a type that can be sorted
-- verdict: BREAKS
-- workload
CREATE INDEX job_1 ON src (a); DROP INDEX job_1;
CREATE INDEX job_2 ON src (a); DROP INDEX job_2;
-- change
ALTER TABLE src ALTER a TYPE json USING NULL;

-- case: a job indexes its temporary table
-- verdict: BREAKS
-- workload
CREATE TEMP TABLE work AS SELECT * FROM src; CREATE INDEX ON work (b); DROP TABLE work;
CREATE TEMP TABLE work AS SELECT * FROM src; CREATE INDEX ON work (b); DROP TABLE work;
-- change
ALTER TABLE src DROP b;

-- case: a load lifts a foreign key
-- verdict: UNKNOWN
-- workload
ALTER TABLE dst DROP CONSTRAINT IF EXISTS fk; ALTER TABLE dst ADD CONSTRAINT fk FOREIGN KEY (ref) REFERENCES src (id);
ALTER TABLE dst DROP CONSTRAINT IF EXISTS fk; ALTER TABLE dst ADD CONSTRAINT fk FOREIGN KEY (ref) REFERENCES src (id);
-- change
ALTER TABLE dst DROP ref;

-- case: a namesake of the column that the foreign key refers to
-- verdict: SAFE
-- change
ALTER TABLE dst DROP id;

-- case: a load switches a trigger off
-- verdict: BREAKS
-- schema
CREATE TABLE src (a int);
CREATE TRIGGER quiet BEFORE UPDATE ON src FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
-- workload
ALTER TABLE src DISABLE TRIGGER quiet; ALTER TABLE src ENABLE TRIGGER quiet;
ALTER TABLE src DISABLE TRIGGER quiet; ALTER TABLE src ENABLE TRIGGER quiet;
-- change
DROP TRIGGER quiet ON src;

-- case: a report reads only a temporary table, which a star filled
-- verdict: BREAKS
-- schema
CREATE TABLE src (a int, b int);
-- workload
CREATE TEMP TABLE work AS SELECT * FROM src;
SELECT b FROM work;
-- change
ALTER TABLE src DROP b;
