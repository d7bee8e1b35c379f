-- case: a function that writes is declared stable
-- verdict: BREAKS
-- prints: INSERT is not allowed in a non-volatile function
-- prints: BREAKS  routine public.note(text) is changed
-- schema
CREATE TABLE log (id int, line text, at timestamptz);
INSERT INTO log VALUES (1, 'first');
CREATE FUNCTION note(what text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN INSERT INTO log (line) VALUES (what); RETURN 1; END $$;
CREATE FUNCTION claim() RETURNS int LANGUAGE sql AS 'SELECT id FROM log LIMIT 1 FOR UPDATE';
CREATE FUNCTION sweep() RETURNS bigint LANGUAGE sql AS
  'WITH gone AS (DELETE FROM log WHERE id < 0 RETURNING id) SELECT count(*) FROM gone';
CREATE FUNCTION lines() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE n bigint; BEGIN SELECT count(*) INTO n FROM log; RETURN n; END $$;
CREATE PROCEDURE prune() LANGUAGE plpgsql AS $$ BEGIN DELETE FROM public.log WHERE id < 0; COMMIT; END $$;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at := now(); RETURN NEW; END $$;
CREATE TRIGGER touch BEFORE INSERT ON log FOR EACH ROW EXECUTE FUNCTION touch();
-- workload
SELECT note('x'), claim(), sweep(), lines();
CALL prune();
-- change
ALTER FUNCTION note STABLE;

-- case: a function that locks rows is declared stable
-- verdict: BREAKS
-- change
ALTER FUNCTION claim STABLE;

-- case: a function that writes within WITH is declared stable
-- verdict: BREAKS
-- change
ALTER FUNCTION sweep STABLE;

-- case: functions that only read are declared stable, and one that writes gets a path
-- verdict: SAFE
-- change
ALTER FUNCTION lines STABLE;
ALTER FUNCTION touch STABLE;
ALTER FUNCTION note SET search_path = public;

-- case: a procedure that commits gets a search path of its own
-- verdict: BREAKS
-- prints: invalid transaction termination
-- change
ALTER PROCEDURE prune SET search_path = public;

-- case: a procedure that commits runs as its owner
-- verdict: BREAKS
-- change
ALTER PROCEDURE prune SECURITY DEFINER;

-- case: a trigger's function is rewritten without its RETURN
-- verdict: BREAKS
-- prints: without RETURN
-- change
CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.at := clock_timestamp(); END $$;

-- case: a function is rewritten with a SELECT whose rows go nowhere
-- verdict: BREAKS
-- prints: query has no destination for result data
-- change
CREATE OR REPLACE FUNCTION lines() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN SELECT claim(); RETURN 1; END $$;

-- case: a function is rewritten with each way to take or discard rows
-- verdict: SAFE
-- change
CREATE OR REPLACE FUNCTION lines() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE r record; c CURSOR FOR SELECT line FROM log;
BEGIN
  PERFORM claim();
  UPDATE log SET line = line WHERE false RETURNING id INTO r;
  FOR r IN SELECT id FROM log LOOP NULL; END LOOP;
  OPEN c; CLOSE c;
  EXECUTE 'SELECT 1';
  CREATE TEMP TABLE seen AS SELECT id FROM log;
  INSERT INTO seen SELECT id FROM log;
  UPDATE seen SET id = id + 1;
  DROP TABLE seen;
  RETURN 1;
END $$;
