-- A procedure's own COMMIT and ROLLBACK, also where no row was written
-- since: 15
CREATE TABLE run (a int, b int, c int); CREATE TABLE kept (v int); CREATE TABLE nothing (n int);
INSERT INTO run VALUES (1, 2, 3);
CREATE PROCEDURE steps() LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO kept SELECT a FROM run; COMMIT;
  INSERT INTO kept SELECT b FROM run; ROLLBACK;
  INSERT INTO kept SELECT n FROM nothing; COMMIT;
  INSERT INTO kept SELECT c FROM run;
  RAISE 'the last step fails';
END $$;
CALL steps();
-- errors: 1
-- expect: run.a -> kept.v
-- expect: nothing.n -> kept.v
