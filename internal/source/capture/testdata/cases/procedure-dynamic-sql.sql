-- Procedure with a nested call and dynamic SQL
-- needs: plans
CREATE TABLE trip (km int, driver text); CREATE TABLE km_total (km bigint); CREATE TABLE roster (who text); CREATE TABLE job_note (msg text);
CREATE PROCEDURE jot(m text) LANGUAGE sql AS $$ INSERT INTO job_note VALUES (m) $$;
CREATE PROCEDURE nightly(dest text) LANGUAGE plpgsql AS $$ BEGIN
  CALL jot('start'); TRUNCATE km_total;
  INSERT INTO km_total SELECT sum(km) FROM trip;
  EXECUTE format('INSERT INTO %I SELECT driver FROM trip', dest);
END $$;
CALL nightly('roster');
-- expect: trip.km -> km_total.km
-- expect: trip.driver -> roster.who
-- expect: gap job_note
