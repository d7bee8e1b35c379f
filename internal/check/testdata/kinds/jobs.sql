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
