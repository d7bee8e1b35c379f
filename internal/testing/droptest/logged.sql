-- The statistics do not show what these rely on, so only capture is asked about columns named logged_*.
SELECT nextval('draws_logged_drawn_seq');
SELECT nextval('draws_logged_drawn_too_seq');
SELECT * FROM ranked ORDER BY 1;
SELECT * FROM ranked ORDER BY 2;

CREATE FUNCTION pg_temp.by_steps() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  PERFORM logged_in_steps FROM passing;
  RETURN (SELECT max(logged_in_result) FROM passing);
END $$;
CREATE FUNCTION pg_temp.by_text() RETURNS int LANGUAGE sql AS 'SELECT max(logged_in_text) FROM passing';
CREATE FUNCTION pg_temp.by_tree() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT max(logged_in_tree) FROM passing; END;
CREATE FUNCTION pg_temp.inlined() RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT logged_inlined FROM passing';
SELECT pg_temp.by_steps(), pg_temp.by_text(), pg_temp.by_tree();
SELECT * FROM pg_temp.inlined();

CREATE VIEW for_the_job AS SELECT logged_in_view FROM shaped;
DROP VIEW for_the_job;
CREATE TEMP VIEW never_read AS SELECT logged_in_temporary_view FROM shaped;
CREATE INDEX for_the_job ON shaped (logged_indexed) WHERE logged_in_predicate > 0;
DROP INDEX for_the_job;
DROP INDEX IF EXISTS between_loads;
CREATE INDEX between_loads ON shaped (abs(logged_indexed_again));
ALTER TABLE shaped ADD CONSTRAINT for_the_job CHECK (logged_checked > 0);
ALTER TABLE shaped DROP CONSTRAINT for_the_job;
DO $$ BEGIN
  CREATE STATISTICS for_the_job ON logged_counted, logged_counted_too FROM shaped;
  DROP STATISTICS for_the_job;
END $$;
COMMENT ON COLUMN shaped.logged_described IS 'Loaded on Monday';
COMMENT ON COLUMN shaped.logged_described IS 'Loaded on Tuesday';
