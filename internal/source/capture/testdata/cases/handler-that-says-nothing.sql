-- A statement that was never bound shows that the one before it failed. A handler that raises again undoes nothing
-- since: 15
CREATE TABLE lot (a int, b int, c int, d int); CREATE TABLE bin (v int); INSERT INTO lot VALUES (1, 0, 3, 4);
DO $$ BEGIN
  INSERT INTO bin SELECT 1 / b FROM lot;
  INSERT INTO bin SELECT c FROM lot;
EXCEPTION WHEN OTHERS THEN NULL; END $$;
DO $$ BEGIN INSERT INTO bin SELECT d FROM lot; EXCEPTION WHEN OTHERS THEN RAISE WARNING 'failed'; RAISE; END $$;
-- expect: lot.d -> bin.v
