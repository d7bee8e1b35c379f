-- A COPY in a procedure logs nothing on its second call, though its table is a new one
-- since: 15
CREATE TABLE seed (v int); CREATE TABLE stable (v int); CREATE TABLE outside (v int); CREATE TABLE final (v int);
COPY seed TO '$DIR/feed';
CREATE PROCEDURE reload() LANGUAGE plpgsql AS $$ BEGIN
  DROP TABLE IF EXISTS landing; CREATE TABLE landing (v int); COPY landing FROM '$DIR/feed';
  COPY stable FROM '$DIR/feed';
  COPY outside FROM '$DIR/feed';
  CREATE TEMP TABLE passing (v int) ON COMMIT DROP; COPY passing FROM '$DIR/feed';
  EXECUTE 'TRUNCATE final';
  INSERT INTO final SELECT v FROM passing;
END $$;
CALL reload();
DROP TABLE outside; CREATE TABLE outside (v int);
CALL reload();
-- expect: seed -> @feed
-- expect: @feed -> landing
-- expect: @feed -> stable
-- expect: @feed -> outside
-- expect: @feed -> final
