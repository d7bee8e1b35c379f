-- MERGE into a partitioned table, under an exception handler.
-- PostgreSQL prints this plan as invalid JSON: "Tuples Inserted": n stands inside the array "Target Tables".
CREATE TABLE arrival (day date, crates int);
CREATE TABLE depot (day date, crates int) PARTITION BY RANGE (day);
CREATE TABLE depot_all PARTITION OF depot DEFAULT;
INSERT INTO arrival VALUES ('2024-05-01', 3);
CREATE PROCEDURE load_depot() LANGUAGE plpgsql AS $$ BEGIN
  MERGE INTO depot s USING arrival a ON s.day = a.day WHEN NOT MATCHED THEN INSERT VALUES (a.day, a.crates);
EXCEPTION WHEN OTHERS THEN RAISE WARNING 'load failed';
END $$;
CALL load_depot();
-- expect: arrival.day -> depot.day UNVERIFIED
-- expect: arrival.crates -> depot.crates UNVERIFIED
