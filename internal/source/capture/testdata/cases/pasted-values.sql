-- A value that a function pastes into dynamic SQL is followed, and what it spells out is a constant
-- since: 15
CREATE TABLE s (a int, b text, c text); CREATE TABLE u (d int); CREATE TABLE t (v int, w text, x text); CREATE TABLE o (y int, z text);
INSERT INTO s VALUES (-1, 'it''s', NULL);
DO $$ DECLARE r record; BEGIN FOR r IN EXECUTE 'TABLE ' || 's' LOOP EXECUTE format('INSERT INTO %I VALUES (%s, %3$L, ''x'')', 't', r.a, r.b); END LOOP; END $$;
DO $$ DECLARE r s; q text := 'INSERT INTO o SELECT d, '; BEGIN
  SELECT * INTO r FROM s;
  IF r.a > 0 THEN q := q || '''none'''; ELSE q := q || quote_nullable(r.c); END IF;
  EXECUTE q || ' FROM u WHERE d > ' || r.a;
END $$;
-- Each call has the statement that its own argument spelled.
CREATE FUNCTION top(name text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE v text; BEGIN
  EXECUTE format('SELECT max(%I) FROM s', name) INTO v; RETURN v;
END $$;
CREATE TABLE tops (b text, c text);
INSERT INTO tops SELECT top('b'), top('c');
-- expect: s.a -> t.v
-- expect: s.b -> t.w
-- expect: u.d -> o.y
-- expect: s.c -> o.z
-- indirect: s.a -> o
-- expect: s.b -> tops.b
-- expect: s.c -> tops.c
