-- Each case makes a routine f, and lists what binding it must find:
--   t.a  is read     t.a=  is written     t.a*  goes out with a whole row     t  is named alone
--   own.g()          is called
--   fails:3:42703    line 3 would fail with that SQLSTATE
--   gap:t,u          it has gaps, which hold for those tables, or with none listed for any
CREATE TABLE t (a int PRIMARY KEY, gone int, b int, c text);
ALTER TABLE t DROP gone;
CREATE TABLE u (a int, d int);
CREATE TABLE line ("Odd ""one""" int, "end" int);
CREATE TYPE pair AS (x int, y text);
CREATE SCHEMA other;
GRANT USAGE ON SCHEMA other TO PUBLIC;
CREATE TABLE other.t (z int);
CREATE SCHEMA closed;
CREATE TABLE closed.hidden (h int);
CREATE TABLE closed.u (h int);
SET check_function_bodies = off;

-- # arguments, variables and labels
CREATE FUNCTION f(k int, OUT n int) LANGUAGE plpgsql AS $$
<<top>> DECLARE v int := (SELECT max(d) FROM u); w ALIAS FOR $1;
BEGIN
  DECLARE v text; BEGIN SELECT c, b INTO STRICT v, n FROM t WHERE t.a = f.k + top.v + w + $1; END;
END $$;
-- u.d t.a t.b t.c

-- # a variable that is named like a written column, an alias, a table or a keyword
CREATE FUNCTION f(b int, year int, u int, total int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO t (b) VALUES (b);
  PERFORM extract(year FROM now()), year, count(*) total, 'é' || u FROM t ORDER BY total;
  UPDATE u x SET d = u WHERE x.a IS DISTINCT FROM b;
END $$;
-- t.b= u.a u.d=

-- # a name that is both
CREATE FUNCTION f(b int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM t WHERE a = b;
END $$;
-- t= t.a t.b fails:2:42702

-- # the variable wins
CREATE FUNCTION f(b int) RETURNS void LANGUAGE plpgsql AS $$ #variable_conflict use_variable
BEGIN UPDATE t SET b = b WHERE a = b; END $$;
-- t.a t.b=

-- # in SQL the column wins
CREATE FUNCTION f(b int, k int, p u) RETURNS text LANGUAGE sql AS
  'UPDATE u SET d = k; SELECT c FROM t WHERE b = f.b + p.a + ($3).a';
-- t.b t.c u.a u.d= u.d*

-- # a body in the standard form
CREATE FUNCTION f(k int) RETURNS int BEGIN ATOMIC INSERT INTO u (a) VALUES (k); SELECT b FROM t; END;
-- u.a= t.b

-- # a record takes a star by name
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ DECLARE r record; s u%ROWTYPE; BEGIN
  FOR r IN SELECT * FROM t r LOOP RAISE NOTICE '%', r.b; END LOOP;
  SELECT * INTO s FROM u;
  RETURN s.d;
END $$;
-- t.a* t.b t.c* u.a* u.d

-- # scalars take a star by position
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ DECLARE x int; y int; BEGIN
  SELECT * FROM u INTO x, y;
END $$;
-- u.a u.d

-- # a record that a later statement of the loop fills
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ DECLARE r record; last record; BEGIN
  FOR r IN TABLE u LOOP
    IF found THEN PERFORM last.d + 1; END IF;
    last := r;
  END LOOP;
END $$;
-- u.a* u.d

-- # a record that two branches fill
CREATE FUNCTION f(k bool) RETURNS int LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN
  IF k THEN SELECT * INTO r FROM t; ELSE SELECT * INTO r FROM u; END IF;
  RETURN r.a;
END $$;
-- t.a t.b* t.c* u.a u.d*

-- # a field that the record lacks
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ DECLARE r record; s u; BEGIN
  SELECT a INTO r FROM t;
  s.nope := 1;
  RETURN r.b + 1;
END $$;
-- t.a u fails:3:42703 fails:4:42703

-- # types copied from columns
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ DECLARE
  x public.t.c%TYPE NOT NULL DEFAULT ''; y x%TYPE; l line%ROWTYPE; p pair%ROWTYPE; n numeric(10, 2) = 1;
  z t.gone%TYPE;
BEGIN p.y := y || l."Odd ""one""" || l.end || n; END $$;
-- t.c line.Odd "one" line.end fails:3:42703

-- # cursors
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ DECLARE
  c NO SCROLL CURSOR (k int, m int) FOR SELECT * FROM t WHERE a = k + m FOR UPDATE; o refcursor; x int; y int;
BEGIN
  FOR r IN c(m := 1, k := 2) LOOP UPDATE t SET b = r.b + 1 WHERE CURRENT OF c; END LOOP;
  OPEN o FOR SELECT * FROM u; FETCH NEXT FROM o INTO x, y; MOVE o; CLOSE o;
END $$;
-- t.a t.b t.b= t.c* u.a u.d

-- # every place for an expression
CREATE FUNCTION f(xs int[]) RETURNS SETOF int LANGUAGE plpgsql AS $$ DECLARE x int; BEGIN
  FOR i IN REVERSE 9..(SELECT min(a) FROM t) BY 2 LOOP CONTINUE WHEN i > (SELECT min(b) FROM t); END LOOP;
  FOR i IN 1..2 LOOP xs[(SELECT min(a) FROM u)] := i; END LOOP;
  FOREACH x IN ARRAY xs || ARRAY(SELECT d FROM u) LOOP RETURN NEXT x; END LOOP;
  CASE x WHEN 1, 2 THEN ASSERT x > 0, (SELECT min(c) FROM t); ELSE NULL; END CASE;
  WHILE x < 0 LOOP x := count("end") FROM line; END LOOP;
  GET DIAGNOSTICS x = ROW_COUNT;
EXCEPTION WHEN division_by_zero OR SQLSTATE '22003' THEN
  RAISE 'no' USING DETAIL = SQLERRM || (SELECT min(z) FROM other.t);
END $$;
-- t.a t.b t.c u.a u.d line.end t.z

-- # its own search path
CREATE FUNCTION f() RETURNS int LANGUAGE sql SET search_path = other AS 'SELECT z FROM t';
-- t.z

-- # a schema that may not be used hides no namesake
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql SET search_path = closed, public AS $$ BEGIN
  PERFORM FROM u;
  PERFORM b FROM t;
END $$;
-- fails:2:42501 gap:u t.b

-- # a search path that it sets by a call, and resets
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  PERFORM set_config('Search_Path', 'other', true); PERFORM z FROM t; RESET search_path; RETURN (SELECT b FROM t);
END $$;
-- t.b t.z

-- # a search path that it sets
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  PERFORM b FROM t; SET LOCAL search_path TO other; RETURN (SELECT z FROM t);
END $$;
-- t.b t.z

-- # NEW and OLD
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF NEW.b <> OLD.b THEN NEW.c := TG_OP; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER f BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f();
-- t.b t.c=

-- # whole rows of a trigger
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_notify('x', (to_jsonb(NEW.*) - 'c')::text) WHERE OLD.* IS DISTINCT FROM NEW.*;
  RETURN NULL;
END $$;
CREATE TRIGGER f AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f('b', '');
-- t.a* t.b t.c

-- # a trigger's row is copied by position
CREATE TABLE kept (LIKE u, at date);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO kept VALUES (NEW.*, now()); INSERT INTO kept SELECT OLD.*; RETURN NULL;
END $$;
CREATE TRIGGER f AFTER UPDATE ON u FOR EACH ROW EXECUTE FUNCTION f();
-- u.a u.d kept.a= kept.d= kept.at=

-- # branches for other triggers
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_TABLE_NAME = 't' AND NEW.a > 0 THEN PERFORM NEW.b;
  ELSIF (TG_OP = 'DELETE') THEN PERFORM FROM removed;
  END IF;
  CASE TG_OP WHEN 'INSERT', 'UPDATE' THEN PERFORM d FROM added; RETURN NULL; ELSE END CASE;
  PERFORM NEW.c;
END $$;
CREATE TRIGGER f AFTER INSERT ON u REFERENCING NEW TABLE AS added EXECUTE FUNCTION f();
-- u.a u.d

-- # tables of its own
CREATE FUNCTION f(k int) RETURNS SETOF bigint LANGUAGE plpgsql AS $$ BEGIN
  DROP TABLE IF EXISTS work;
  CREATE TEMP TABLE work ON COMMIT DROP AS SELECT a, k FROM t;
  CREATE TEMP TABLE IF NOT EXISTS u (id serial PRIMARY KEY, n numeric(5, 1) NOT NULL, UNIQUE (n));
  CREATE INDEX ON work (a); ANALYZE work; TRUNCATE u;
  ALTER TABLE work ADD COLUMN extra text;
  INSERT INTO u VALUES (DEFAULT, k), (1, (SELECT max(b) FROM t)) ON CONFLICT DO NOTHING;
  WITH w AS (SELECT c FROM t) UPDATE work x SET extra = w.c, (a) = ROW(x.k) FROM w WHERE x.a > 0;
  DELETE FROM work USING line WHERE work.a = line.end;
  RETURN QUERY SELECT count(extra) FROM pg_temp.work JOIN u ON u.id = work.a;
END $$;
-- t.a t.b t.c line.end

-- # utility statements
CREATE PROCEDURE f() LANGUAGE plpgsql AS $$ BEGIN
  TRUNCATE TABLE ONLY u, other.t CASCADE; COMMIT;
  CREATE INDEX ON t (b);
  COPY line ("end") TO '/nowhere';
  COPY (SELECT c FROM t) TO '/nowhere';
END $$;
-- u= t= t.b t.c line.end

-- # calls
CREATE PROCEDURE p(x int, INOUT y int DEFAULT 0) LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION g(int) RETURNS int RETURN 1;
CREATE PROCEDURE f(k int) LANGUAGE plpgsql AS $$ BEGIN CALL p(1, y => k); k := g(k); END $$;
-- own.p() own.g()

-- # a statement that is written out in a string
CREATE FUNCTION f(k int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE 'SELECT b FROM t WHERE a = $1' INTO k USING k + 1; RETURN k;
END $$;
-- t.a t.b

-- # dynamic SQL names the tables that it spells
CREATE FUNCTION f(col text) RETURNS int LANGUAGE plpgsql AS $$ DECLARE sql text := 'SELECT secret FROM U'; r record; BEGIN
  FOR r IN EXECUTE sql || col LOOP RETURN r.x + r.y; END LOOP;
END $$;
-- gap:u

-- # dynamic SQL that spells none
CREATE FUNCTION f(name text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE format('TRUNCATE %I', name); PERFORM FROM closed.hidden;
END $$;
-- gap: fails:2:42501

-- # what does not bind
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM nope FROM t;
  PERFORM FROM callers_own;
  PERFORM FROM u WHERE a = 'secret';
  PERFORM 'secret'::regclass FROM u;
END $$;
-- fails:2:42703 fails:3:42P01 fails:4:22P02 fails:5:42P01 gap:callers_own,t,u

-- # arguments of any type
CREATE FUNCTION f(x anyelement, xs anyarray) RETURNS anyelement LANGUAGE plpgsql AS $$ BEGIN
  IF x = xs[1] AND cardinality(xs) > 0 THEN RETURN x; END IF;
  RETURN (SELECT x FROM t WHERE c = x::text);
END $$;
-- t.c

-- # rows that do not fit the result
CREATE FUNCTION f() RETURNS TABLE (n bigint, s text) LANGUAGE plpgsql AS $$ BEGIN
  RETURN QUERY SELECT a, c FROM t;
  RETURN QUERY SELECT a::bigint, 'x' FROM t;
  RETURN QUERY SELECT a::bigint FROM t;
END $$;
-- t.a t.c fails:2:42804 fails:4:42804

-- # SQL converts what can be assigned
CREATE FUNCTION f() RETURNS TABLE (n bigint, s text) LANGUAGE sql AS 'SELECT a, b FROM t';
-- t.a t.b

-- # and nothing else
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT c FROM t';
-- t.c fails:1:42804

-- # a table's own rows fit whatever its columns are
CREATE FUNCTION f() RETURNS SETOF u LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN
  RETURN QUERY SELECT * FROM u;
  FOR r IN SELECT * FROM u LOOP RETURN NEXT r; END LOOP;
END $$;
-- u.a* u.d*

-- # a body that cannot be read
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ BEGIN IF 'secret' THEN DELETE FROM t; END $$;
-- gap:t
