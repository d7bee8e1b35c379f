-- An unseen COPY refills a temporary table that was emptied, and a new table when SELECT calls its function
-- since: 15
CREATE TABLE origin (v int); CREATE TABLE landing (v int); CREATE TABLE final (v int); CREATE TEMP TABLE work (v int);
COPY origin TO '$DIR/rows';
CREATE FUNCTION land() RETURNS void LANGUAGE plpgsql AS $$ BEGIN COPY landing FROM '$DIR/rows'; END $$;
SELECT land();
DROP TABLE landing; CREATE TABLE landing (v int);
SELECT land();
CREATE PROCEDURE pass() LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM work; COPY work FROM '$DIR/rows';
  EXECUTE 'TRUNCATE final'; INSERT INTO final TABLE work;
END $$;
CALL pass(); CALL pass();
-- expect: origin -> @rows
-- expect: @rows -> landing
-- expect: @rows -> final
