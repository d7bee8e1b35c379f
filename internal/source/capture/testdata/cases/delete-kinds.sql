-- Only a DELETE that surely takes every row is a rebuild
-- since: 15
CREATE TABLE s (old int, new int);
CREATE TABLE whole (v int); CREATE TABLE some_rows (v int); CREATE TABLE guarded (v int); CREATE TABLE secured (v int);
CREATE TABLE undone (v int); CREATE TABLE viewed (v int); CREATE TABLE in_routine (v int);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER keep BEFORE DELETE ON guarded FOR EACH ROW EXECUTE FUNCTION keep();
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE VIEW positive AS SELECT v FROM viewed WHERE v > 0;
CREATE PROCEDURE reload(c text) LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM in_routine; EXECUTE format('INSERT INTO in_routine SELECT %I FROM s', c);
END $$;
DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY '{whole,some_rows,guarded,secured,undone,viewed}'::text[] LOOP
  EXECUTE format('INSERT INTO %I SELECT old FROM s', t);
END LOOP; END $$;
DELETE FROM whole WHERE true; DELETE FROM some_rows WHERE v > 0; DELETE FROM guarded; DELETE FROM secured; DELETE FROM positive;
BEGIN; DELETE FROM undone; ROLLBACK;
DO $$ DECLARE t text; BEGIN FOREACH t IN ARRAY '{whole,some_rows,guarded,secured,undone,viewed}'::text[] LOOP
  EXECUTE format('INSERT INTO %I SELECT new FROM s', t);
END LOOP; END $$;
CALL reload('old'); CALL reload('new');
-- expect: s.new -> whole.v
-- expect: s.old -> some_rows.v
-- expect: s.new -> some_rows.v
-- expect: s.old -> guarded.v
-- expect: s.new -> guarded.v
-- expect: s.old -> secured.v
-- expect: s.new -> secured.v
-- expect: s.old -> undone.v
-- expect: s.new -> undone.v
-- expect: s.old -> viewed.v
-- expect: s.new -> viewed.v
-- expect: viewed.v -> positive.v
-- expect: s.new -> in_routine.v
