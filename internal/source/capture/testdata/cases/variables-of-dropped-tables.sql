-- Variables are followed by the trees that were logged: the tables may be temporary, gone, or closed to capture's reader
-- since: 15
CREATE SCHEMA closed;
CREATE TABLE closed.price (item int, net int); CREATE TABLE closed.quote (item int, net int); CREATE TABLE closed.total (net int);
INSERT INTO closed.price VALUES (1, 2);
CREATE PROCEDURE closed.fill() LANGUAGE plpgsql AS $$ DECLARE r record; p closed.price%ROWTYPE; total int := 0; BEGIN
  FOR r IN SELECT * FROM closed.price LOOP
    SELECT * INTO p FROM closed.price WHERE item = r.item;
    INSERT INTO closed.quote VALUES (r.item, p.net);
    total := total + r.net;
  END LOOP;
  INSERT INTO closed.total VALUES (total);
END $$;
CALL closed.fill();
CREATE TABLE reading (kwh int); CREATE TABLE peak (kwh int); CREATE TABLE low (kwh int);
CREATE TEMP TABLE passing (kwh int); INSERT INTO passing SELECT kwh FROM reading;
DO $$ DECLARE v int; BEGIN SELECT max(kwh) INTO v FROM passing; INSERT INTO peak VALUES (v); END $$;
CREATE FUNCTION lowest() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT min(kwh) FROM passing); END $$;
INSERT INTO low VALUES (lowest());
DROP FUNCTION lowest;
-- expect: closed.price.item -> closed.quote.item
-- expect: closed.price.net -> closed.quote.net
-- expect: closed.price.net -> closed.total.net
-- expect: reading.kwh -> peak.kwh
-- expect: reading.kwh -> low.kwh
