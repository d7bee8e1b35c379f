-- A handler can undo a write without a trace, so such a write is unverified. DDL is exact
CREATE TABLE lot (a int, b int, c int, d int, e int); CREATE TABLE bin (v int);
INSERT INTO lot VALUES (1, 0, 3, 4, 5);
CREATE FUNCTION helper() RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO bin SELECT e FROM lot; END $$;
DO $$ BEGIN
  BEGIN
    INSERT INTO bin SELECT a FROM lot;
    CREATE TABLE undone AS SELECT c FROM lot;
    PERFORM helper();
    INSERT INTO bin SELECT 1 / b FROM lot;
  EXCEPTION WHEN division_by_zero THEN
    CREATE TABLE rescued AS SELECT d FROM lot;
  END;
END $$;
DO $$ BEGIN INSERT INTO bin SELECT c FROM lot; IF false THEN RAISE EXCEPTION 'no handler here'; END IF; END $$;
-- expect: lot.a -> bin.v UNVERIFIED
-- expect: lot.e -> bin.v UNVERIFIED
-- expect: lot.d -> rescued.d
-- expect: lot.c -> bin.v
