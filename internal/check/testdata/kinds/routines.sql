-- case: a routine that a routine calls names the column
-- verdict: BREAKS
-- prints: routine scanned_
-- prints: public.inner_total(integer), line 5: column "cents" does not exist
-- schema
CREATE TABLE sale (id int, cents int, note text, spare int);
CREATE TABLE daily (total int);
INSERT INTO sale VALUES (1, 2, 'a', 0);
CREATE FUNCTION inner_total(least_id int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE r record; total int := 0;
BEGIN
  FOR r IN SELECT * FROM sale LOOP PERFORM r.note; END LOOP;
  SELECT sum(cents) INTO total FROM sale WHERE id >= least_id;
  RETURN total;
END $$;
CREATE PROCEDURE roll_up() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO daily (total) VALUES (inner_total(1)); END $$;
-- workload
CALL roll_up();
-- change
ALTER TABLE sale DROP cents;

-- case: a record's field names the column
-- verdict: BREAKS
-- change
ALTER TABLE sale DROP note;

-- case: only a routine's star takes the column
-- verdict: SAFE
-- change
ALTER TABLE sale DROP spare;

-- case: a new column clashes with a variable
-- verdict: BREAKS
-- change
ALTER TABLE sale ADD least_id int;

-- case: a routine's INSERT omits a column that is now required
-- verdict: BREAKS
-- change
ALTER TABLE daily ADD day date NOT NULL DEFAULT now();
ALTER TABLE daily ALTER day DROP DEFAULT;

-- case: a routine that a routine calls is dropped
-- verdict: BREAKS
-- change
DROP FUNCTION inner_total;

-- case: a called procedure is renamed
-- verdict: BREAKS
-- change
ALTER PROCEDURE roll_up RENAME TO sum_up;

-- case: the mending is itself wrong
-- verdict: BREAKS
-- change
ALTER TABLE daily RENAME total TO cents;
CREATE OR REPLACE PROCEDURE roll_up() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO daily (cent) VALUES (1); END $$;

-- case: the routine is rewritten, and its helper dropped
-- verdict: SAFE
-- change
CREATE OR REPLACE PROCEDURE roll_up() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO daily (total) VALUES (1); END $$;
DROP FUNCTION inner_total;
ALTER TABLE sale DROP cents;

-- case: a new trigger is wrong
-- verdict: BREAKS
-- change
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.changed := now(); RETURN NEW; END $$;
CREATE TRIGGER stamp BEFORE INSERT ON daily FOR EACH ROW EXECUTE FUNCTION stamp();

-- case: a routine that nothing has called names the column
-- verdict: BREAKS
-- may work
-- workload
SELECT id FROM sale;
-- change
ALTER TABLE sale DROP cents;

-- case: a DO block names the column
-- verdict: BREAKS
-- workload
DO $$ BEGIN UPDATE sale SET spare = 1; END $$;
-- change
ALTER TABLE sale DROP spare;

-- case: a column captures an SQL function's argument
-- verdict: BREAKS
-- silent: SELECT bans(1)
-- schema
CREATE TABLE ban (banned int);
INSERT INTO ban VALUES (1);
CREATE FUNCTION bans(code int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM ban WHERE banned = code';
-- workload
SELECT bans(1);
-- change
ALTER TABLE ban ADD code int;

-- case: a star goes into variables
-- verdict: BREAKS
-- silent: SELECT second()
-- schema
CREATE TABLE trio (a int, b int, c int);
INSERT INTO trio VALUES (1, 2, 3);
CREATE FUNCTION second() RETURNS int LANGUAGE plpgsql AS $$
DECLARE x int; y int; BEGIN SELECT * INTO x, y FROM trio; RETURN y; END $$;
CREATE FUNCTION all_rows() RETURNS SETOF trio LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT * FROM trio; END $$;
-- workload
SELECT second(), count(*) FROM all_rows();
-- change
ALTER TABLE trio DROP a;

-- case: a star goes into variables, and its end changes
-- verdict: SAFE
-- change
ALTER TABLE trio DROP c, ADD d text;

-- case: a star no longer fits a declared result
-- verdict: BREAKS
-- schema
CREATE TABLE trio (a int, b int);
INSERT INTO trio VALUES (1, 2);
CREATE FUNCTION pairs() RETURNS TABLE (x int, y int) LANGUAGE sql AS 'SELECT * FROM trio';
-- workload
SELECT x FROM pairs();
-- change
ALTER TABLE trio ADD c int;

-- case: a body in the standard form needs an index
-- verdict: BREAKS
-- schema
CREATE TABLE tally (k int, n int, spare int);
CREATE UNIQUE INDEX one_tally ON tally (k);
CREATE FUNCTION bump(key int) RETURNS void LANGUAGE sql
BEGIN ATOMIC INSERT INTO tally (k, n) VALUES (key, 1) ON CONFLICT (k) DO NOTHING; END;
-- workload
SELECT bump(1);
-- change
DROP INDEX one_tally;

-- case: a body in the standard form follows a rename
-- verdict: SAFE
-- change
ALTER TABLE tally RENAME n TO total;

-- case: an audit trigger copies whole rows, and the table grows
-- verdict: BREAKS
-- schema
CREATE TABLE acct (id int, plan int, cents int);
CREATE TABLE acct_log (at timestamptz, id int, plan int, cents int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO acct_log SELECT now(), NEW.*; RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT ON acct FOR EACH ROW EXECUTE FUNCTION audit();
-- workload
INSERT INTO acct (id, cents) VALUES (1, 5);
-- change
ALTER TABLE acct ADD note text;

-- case: an audit trigger copies whole rows, which shift
-- verdict: BREAKS
-- silent: SELECT count(plan) FROM acct_log
-- change
ALTER TABLE acct DROP plan;

-- case: an audit trigger copies whole rows, and both tables change
-- verdict: SAFE
-- change
ALTER TABLE acct DROP plan, ADD note text;
ALTER TABLE acct_log DROP plan, ADD note text;

-- case: a trigger's other table is dropped
-- verdict: BREAKS
-- change
DROP TABLE acct_log;

-- case: a trigger is dropped with its other table
-- verdict: SAFE
-- change
DROP TRIGGER audit ON acct;
DROP TABLE acct_log;

-- case: a trigger is disabled, and its other table dropped
-- verdict: SAFE
-- change
ALTER TABLE acct DISABLE TRIGGER audit;
DROP TABLE acct_log;

-- case: one of two tables that share a trigger function is changed
-- verdict: BREAKS
-- schema
CREATE TABLE one (id int, changed timestamptz);
CREATE TABLE two (id int, changed timestamptz, words tsvector, body text);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.changed = now(); RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE INSERT ON one FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER touch BEFORE INSERT ON two FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER words BEFORE INSERT ON two FOR EACH ROW
  EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', body);
-- workload
INSERT INTO one (id) VALUES (1);
INSERT INTO two (id) VALUES (1);
-- change
ALTER TABLE one RENAME changed TO changed_at;
CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.changed_at = now(); RETURN NEW; END $$;

-- case: a built-in trigger is told of the column by an argument
-- verdict: BREAKS
-- change
ALTER TABLE two RENAME body TO content;

-- case: a trigger reads a key of the row as JSON
-- verdict: BREAKS
-- silent: SELECT count(*) FROM seen WHERE who IS NULL
-- schema
CREATE TABLE login (id int, email text DEFAULT 'a');
CREATE TABLE seen (who text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO seen VALUES (to_jsonb(NEW) ->> 'email'); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON login FOR EACH ROW EXECUTE FUNCTION note();
-- workload
INSERT INTO login (id) VALUES (1);
-- change
ALTER TABLE login RENAME email TO address;

-- case: dynamic SQL names the table
-- verdict: UNKNOWN
-- schema
CREATE TABLE job (id int, state text);
CREATE TABLE other (id int, spare int);
CREATE FUNCTION tally(col text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE n bigint; BEGIN EXECUTE format('SELECT count(%I) FROM job', col) INTO n; RETURN n; END $$;
-- workload
SELECT tally('state');
-- change
ALTER TABLE job DROP state;

-- case: dynamic SQL names another table
-- verdict: SAFE
-- change
ALTER TABLE other DROP spare;

-- case: dynamic SQL names no table, and is called
-- verdict: UNKNOWN
-- schema
CREATE TABLE job (id int, state text);
CREATE FUNCTION run(sql text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE sql; END $$;
-- workload
SELECT run('SELECT state FROM job');
-- change
ALTER TABLE job DROP state;

-- case: dynamic SQL names no table, and nothing calls it
-- verdict: SAFE
-- workload
SELECT id FROM job;
-- change
ALTER TABLE job DROP state;

-- case: a routine's own temporary table
-- verdict: BREAKS
-- schema
CREATE TABLE src (a int, b int);
CREATE TABLE dst (a int);
CREATE PROCEDURE load() LANGUAGE plpgsql AS $$
BEGIN
  CREATE TEMP TABLE work ON COMMIT DROP AS SELECT * FROM src;
  TRUNCATE dst;
  INSERT INTO dst SELECT a FROM work;
END $$;
-- workload
CALL load();
-- change
ALTER TABLE src DROP a;

-- case: a routine's own temporary table, and a column that it passes over
-- verdict: SAFE
-- change
ALTER TABLE src DROP b;

-- case: a routine truncates what becomes a view
-- verdict: BREAKS
-- change
ALTER TABLE dst RENAME TO target;
CREATE VIEW dst AS TABLE target;

-- case: a longer column no longer fits a composite result
-- verdict: BREAKS
-- schema
CREATE TABLE person (name varchar(10), age int, note text);
INSERT INTO person VALUES ('a', 1, 'x');
CREATE TYPE badge AS (name varchar(10));
CREATE FUNCTION badges() RETURNS SETOF badge LANGUAGE plpgsql AS $$
DECLARE years person.age%TYPE;
BEGIN
  UPDATE person SET note = NULL;
  RETURN QUERY SELECT name FROM person;
END $$;
-- workload
SELECT name FROM badges();
-- change
ALTER TABLE person ALTER name TYPE varchar(20);

-- case: a declaration takes its type from the column
-- verdict: BREAKS
-- change
ALTER TABLE person RENAME age TO years;

-- case: a routine writes NULL where it is now refused
-- verdict: BREAKS
-- change
UPDATE person SET note = '';
ALTER TABLE person ALTER note SET NOT NULL;

-- case: a table moves from under a routine with a path of its own
-- verdict: BREAKS
-- schema
CREATE TABLE rate (pct int);
CREATE VIEW rates AS TABLE rate;
CREATE FUNCTION top() RETURNS int LANGUAGE plpgsql SET search_path = public AS 'BEGIN RETURN (SELECT max(pct) FROM rate); END';
-- workload
SELECT top(), count(*) FROM rates;
-- change
CREATE SCHEMA tax;
ALTER TABLE rate SET SCHEMA tax;

-- case: a table moves, and the routine's path follows
-- verdict: SAFE
-- change
CREATE SCHEMA tax;
ALTER TABLE rate SET SCHEMA tax;
ALTER FUNCTION top SET search_path = tax;

-- case: a deferred trigger's statement is no gap
-- verdict: SAFE
-- schema
CREATE TABLE entry (cents int);
CREATE TABLE ledger (cents int, spare int);
CREATE FUNCTION post() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO ledger (cents) VALUES (NEW.cents); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER post AFTER INSERT ON entry INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION post();
-- workload
INSERT INTO entry VALUES (1);
-- change
ALTER TABLE ledger DROP spare;
