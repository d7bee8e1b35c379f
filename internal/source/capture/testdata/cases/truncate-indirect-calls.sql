-- Calls that no source spells out. A function that a query calls for each row may not have run again
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE by_name (v int); CREATE TABLE straight (v int); CREATE TABLE built (v int); CREATE TABLE in_sql (v int);
CREATE PROCEDURE load(c text) LANGUAGE plpgsql AS $$ BEGIN
  TRUNCATE by_name, straight;
  EXECUTE format('INSERT INTO by_name SELECT %I FROM s', c);
  INSERT INTO straight SELECT a FROM s;
  INSERT INTO straight SELECT b FROM s;
END $$;
DO $$ DECLARE job text := 'load'; BEGIN EXECUTE format('CALL %I(''a'')', job); EXECUTE format('CALL %I(''b'')', job); END $$;
DO $$ DECLARE block text := $block$DO $inner$ DECLARE c text; BEGIN FOREACH c IN ARRAY '{a,b}'::text[] LOOP
  TRUNCATE built; EXECUTE format('INSERT INTO built SELECT %I FROM s', c);
END LOOP; END $inner$ $block$; BEGIN EXECUTE block; END $$;
CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'TRUNCATE in_sql';
CREATE FUNCTION fill(c text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('INSERT INTO in_sql SELECT %I FROM s', c); END $$;
SELECT wipe(), fill(c) FROM unnest('{a,b}'::text[]) c;
-- expect: s.b -> by_name.v
-- expect: s.a -> straight.v
-- expect: s.b -> straight.v
-- expect: s.b -> built.v
-- expect: s.a -> in_sql.v
-- expect: s.b -> in_sql.v
-- expect: gap in_sql
