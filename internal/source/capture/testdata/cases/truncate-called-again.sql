-- One statement may call a function that truncates for each row, or by two ways. A view may not call it at all
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE per_row (v int); CREATE TABLE twice (v int); CREATE TABLE once (v int);
CREATE FUNCTION load_row(c text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  TRUNCATE per_row;
  EXECUTE format('INSERT INTO per_row SELECT %I FROM s', c);
END $$;
SELECT load_row(c) FROM (VALUES ('a'), ('b')) names (c);
CREATE PROCEDURE wipe() LANGUAGE plpgsql AS $$ BEGIN TRUNCATE twice; END $$;
CREATE PROCEDURE load_a() LANGUAGE plpgsql AS $$ BEGIN CALL wipe(); INSERT INTO twice SELECT a FROM s; END $$;
CREATE PROCEDURE load_b() LANGUAGE plpgsql AS $$ BEGIN CALL wipe(); INSERT INTO twice SELECT b FROM s; END $$;
DO $$ BEGIN CALL load_a(); CALL load_b(); END $$;
CREATE FUNCTION once(day date) RETURNS void LANGUAGE plpgsql AS $$ DECLARE c text; BEGIN
  RAISE NOTICE 'once() will loop';
  TRUNCATE once;
  FOREACH c IN ARRAY '{a,b}'::text[] LOOP
    EXECUTE format('INSERT INTO once (v) SELECT %I FROM s', c);
  END LOOP;
END $$;
SELECT once(now()::date)\; SELECT once(now()::date);
CREATE TABLE topped_up (v int); CREATE TABLE viewed (v int);
CREATE FUNCTION reload() RETURNS void LANGUAGE plpgsql AS $$ BEGIN TRUNCATE topped_up; INSERT INTO topped_up SELECT a FROM s; END $$;
BEGIN; SELECT reload(); COMMIT; INSERT INTO topped_up SELECT b FROM s;
CREATE FUNCTION clear() RETURNS int LANGUAGE plpgsql AS $$ BEGIN TRUNCATE viewed; RETURN 0; END $$;
CREATE VIEW clearing AS SELECT clear();
TABLE clearing; INSERT INTO viewed SELECT a FROM s;
TABLE clearing; INSERT INTO viewed SELECT b FROM s;
-- expect: s.b -> per_row.v
-- expect: s.b -> twice.v
-- expect: s.a -> once.v
-- expect: s.b -> once.v
-- expect: s.a -> topped_up.v
-- expect: s.b -> topped_up.v
-- expect: s.a -> viewed.v
-- expect: s.b -> viewed.v
-- expect: gap viewed
