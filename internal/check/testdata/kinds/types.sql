-- case: int to text under a comparison
-- verdict: UNKNOWN
-- schema
CREATE TABLE part (n int, code varchar(10), price numeric(6, 2), spare int, seen timestamp);
-- workload
SELECT price, seen FROM part WHERE n = 5;
INSERT INTO part (code) VALUES ('0123456789');
-- change
ALTER TABLE part ALTER n TYPE text;

-- case: a narrower varchar
-- verdict: UNKNOWN
-- change
ALTER TABLE part ALTER code TYPE varchar(5) USING left(code, 5);

-- case: fewer whole digits
-- verdict: UNKNOWN
-- may work
-- change
ALTER TABLE part ALTER price TYPE numeric(6, 4);

-- case: every type widens
-- verdict: SAFE
-- prints: the type widens
-- change
ALTER TABLE part ALTER n TYPE bigint, ALTER code TYPE varchar(20), ALTER price TYPE numeric(9, 3);
ALTER TABLE part ALTER n TYPE numeric, ALTER code TYPE text;

-- case: a column that nothing uses is converted
-- verdict: SAFE
-- change
ALTER TABLE part ALTER spare TYPE text;

-- case: a new check
-- verdict: SAFE
-- prints: it may refuse rows
-- change
ALTER TABLE part ADD CHECK (price > 0);

-- case: int to text under a sum
-- verdict: BREAKS
-- workload
SELECT sum(n) FROM part;
-- change
ALTER TABLE part ALTER n TYPE text;

-- case: a conversion behind a view that is made again
-- verdict: UNKNOWN
-- may work
-- schema
CREATE TABLE part (n bigint);
CREATE VIEW shown AS SELECT n::text AS label FROM part;
-- workload
SELECT label FROM shown;
-- change
DROP VIEW shown;
ALTER TABLE part ALTER n TYPE smallint;
CREATE VIEW shown AS SELECT n::text AS label FROM part;

-- case: a label goes as its enum is made anew
-- verdict: UNKNOWN
-- schema
CREATE TYPE stage AS ENUM ('draft', 'live');
CREATE TYPE unused AS ENUM ('a', 'b');
CREATE TABLE post (stage stage, tags stage[]);
-- workload
SELECT count(*) FROM post WHERE 'draft' = ANY (tags) OR stage = 'live';
-- change
CREATE TYPE stage_new AS ENUM ('live');
ALTER TABLE post ALTER stage TYPE stage_new USING stage::text::stage_new, ALTER tags TYPE stage_new[] USING tags::text[]::stage_new[];
ALTER TYPE stage RENAME TO stage_old;
ALTER TYPE stage_new RENAME TO stage;
DROP TYPE stage_old;

-- case: a label is added, and a type renamed
-- verdict: SAFE
-- change
ALTER TYPE stage ADD VALUE 'gone';
ALTER TYPE stage RENAME TO phase;
ALTER TYPE unused RENAME VALUE 'a' TO 'c';

-- case: a routine spells the label
-- verdict: BREAKS
-- schema
CREATE TYPE stage AS ENUM ('draft', 'live');
CREATE TABLE post (stage stage);
CREATE FUNCTION drafts() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM post WHERE stage = 'draft'); END $$;
-- workload
SELECT drafts();
-- change
ALTER TYPE stage RENAME VALUE 'draft' TO 'new';

-- case: a composite type loses a field
-- verdict: BREAKS
-- schema
CREATE TYPE address AS (street text, zip int);
CREATE TABLE home (at address);
-- workload
SELECT (at).zip FROM home;
-- change
ALTER TYPE address DROP ATTRIBUTE zip;

-- case: a composite type that a literal fills gains a field
-- verdict: UNKNOWN
-- workload
INSERT INTO home VALUES ('(high,1)');
-- change
ALTER TYPE address ADD ATTRIBUTE town text;

-- case: an argument takes another type
-- verdict: UNKNOWN
-- schema
CREATE FUNCTION fee(cents int) RETURNS int LANGUAGE sql AS 'SELECT 1';
-- workload
SELECT fee(5);
-- change
DROP FUNCTION fee(int);
CREATE FUNCTION fee(cents uuid) RETURNS int LANGUAGE sql AS 'SELECT 1';

-- case: an argument widens
-- verdict: SAFE
-- change
DROP FUNCTION fee(int);
CREATE FUNCTION fee(cents bigint) RETURNS int LANGUAGE sql AS 'SELECT 1';

-- case: a second overload, under a literal
-- verdict: BREAKS
-- change
CREATE FUNCTION fee(cents int, floor int DEFAULT 0) RETURNS int LANGUAGE sql AS 'SELECT 1';

-- case: an overload with more arguments
-- verdict: SAFE
-- change
CREATE FUNCTION fee(cents int, floor int) RETURNS int LANGUAGE sql AS 'SELECT 1';

-- case: an overload that only the literal's type tells apart
-- verdict: UNKNOWN
-- may work
-- change
CREATE FUNCTION fee(cents bigint) RETURNS int LANGUAGE sql AS 'SELECT 1';

-- case: a named argument is renamed
-- verdict: BREAKS
-- workload
SELECT fee(cents => 5);
-- change
DROP FUNCTION fee(int);
CREATE FUNCTION fee(amount int) RETURNS int LANGUAGE sql AS 'SELECT 1';
