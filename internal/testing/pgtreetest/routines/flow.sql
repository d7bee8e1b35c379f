-- Each case makes some routines, and lists all the lineage of its last statement, in the
-- notation of ../schema.sql. "elsewhere: ?" says that it may also write tables that are unknown.
CREATE TABLE a (k int, gone int, p int, q int, r int);
ALTER TABLE a DROP gone;
CREATE TABLE b (k int, m int, n int);
CREATE TABLE t (x int, y int, z int);
CREATE TABLE log (v int, w int);
CREATE TYPE pair AS (one int, two int);
INSERT INTO a VALUES (1, 2, 3, 4);
INSERT INTO b VALUES (1, 5, 6);

-- # two calls do not mix, and an unused argument gives nothing
CREATE FUNCTION f(i int, unused int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE v int; BEGIN v := i; RETURN v; END $$;
INSERT INTO t SELECT f(p, k), f(q, k), f(f(r, p), q) + 1 FROM a;
-- t.x: a.p
-- t.y: a.q
-- t.z: f(a.r)

-- # named, default and variadic arguments
CREATE FUNCTION top() RETURNS int LANGUAGE sql AS 'SELECT max(m) FROM b';
CREATE FUNCTION f(i int, j int DEFAULT top(), l int DEFAULT 0) RETURNS int LANGUAGE sql AS 'SELECT j';
CREATE FUNCTION g(VARIADIC xs int[]) RETURNS int RETURN xs[1];
INSERT INTO t SELECT f(j => p, i => q), f(q, l => r), g(p, q) FROM a;
-- t.x: a.p
-- t.y: agg(b.m)
-- t.z: f(a.p), f(a.q)

-- # an assignment that always runs replaces the value, and a condition that chooses one is direct
CREATE FUNCTION f(i int, j int, c int, OUT replaced int, OUT chosen int, OUT flag int) LANGUAGE plpgsql AS $$ BEGIN
  replaced := i; replaced := j;
  chosen := i; flag := 0;
  IF c > 0 THEN chosen := j; ELSIF i > 0 THEN flag := 1; END IF;
END $$;
INSERT INTO t SELECT f.* FROM a, f(p, q, r);
-- t.x: a.q
-- t.y: f(a.p), f(a.q), f(a.r)
-- t.z: f(a.p), f(a.r)

-- # early returns, and a check that only raises
CREATE FUNCTION f(i int, j int, c int, checked int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  IF c > 0 THEN RETURN i; END IF;
  IF checked < 0 THEN RAISE 'secret'; END IF;
  RETURN j;
END $$;
INSERT INTO t (x) SELECT f(p, q, r, k) FROM a;
-- t.x: f(a.p), f(a.q), f(a.r)

-- # a condition that decides whether a write runs is indirect, and one that has ended is nothing
DO $$ DECLARE v a; BEGIN
  SELECT * INTO v FROM a;
  IF v.k > 0 THEN NULL; END IF;
  IF v.q > 0 THEN INSERT INTO t (x) VALUES (v.p); END IF;
  IF v.r < 0 THEN RETURN; END IF;
  INSERT INTO log (v) VALUES (v.p);
END $$;
-- t.x: a.p
-- t: FILTER a.q
-- log.v: a.p
-- log: FILTER a.r

-- # a value goes round a loop
DO $$ DECLARE r record; last int; older int; total int := 0; BEGIN
  FOR r IN SELECT * FROM a WHERE k > 0 LOOP
    INSERT INTO log VALUES (older, r.r);
    older := last; last := r.p; total := total + r.q;
  END LOOP;
  INSERT INTO t (x) VALUES (total);
END $$;
-- log.v: a.p
-- log.w: a.r
-- log: FILTER a.k
-- t.x: f(a.q)
-- t: FILTER a.k

-- # EXIT and CONTINUE carry their values, through labels too
CREATE FUNCTION f(i int, j int, l int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE v int; w int; BEGIN
  <<top>> FOR o IN 1..2 LOOP
    v := w;
    LOOP w := i; CONTINUE top WHEN o = 1; v := j; EXIT top; v := l; END LOOP;
    v := l;
  END LOOP;
  RETURN v;
END $$;
INSERT INTO t (x) SELECT f(p, q, r) FROM a;
-- t.x: f(a.p), f(a.q)

-- # a handler finds any value that its block gave
CREATE FUNCTION f(i int, j int, l int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE v int := l; BEGIN
  v := 0;
  BEGIN v := i; PERFORM 1 / 0; v := j; RETURN 0; EXCEPTION WHEN OTHERS THEN RETURN v; END;
END $$;
INSERT INTO t (x) SELECT f(p, q, r) FROM a;
-- t.x: a.p, a.q

-- # cursors
CREATE FUNCTION opened() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN
  OPEN c FOR SELECT n, m FROM b; RETURN c;
END $$;
DO $$ DECLARE c CURSOR (least int) FOR SELECT p, q FROM a WHERE k >= least; d refcursor := opened(); i int; j int; r record; BEGIN
  OPEN c(0);
  LOOP FETCH c INTO i, j; EXIT WHEN NOT found; INSERT INTO log VALUES (j, i); END LOOP;
  CLOSE c;
  FOR each IN c(0) LOOP INSERT INTO t (x) VALUES (each.q); END LOOP;
  FETCH d INTO r; FETCH d INTO i;
  INSERT INTO t (y, z) VALUES (r.m, i);
END $$;
-- log.v: a.q
-- log.w: a.p
-- log: FILTER a.k
-- t.x: a.q
-- t.y: b.m
-- t.z: b.n
-- t: FILTER a.k

-- # a cursor that is known only by its name is a gap
DO $$ DECLARE c refcursor := 'elsewhere'; i int; BEGIN
  FETCH c INTO i; INSERT INTO t (x) VALUES (i);
EXCEPTION WHEN invalid_cursor_name THEN NULL;
END $$;
-- t.x: ?

-- # rows are passed, changed and returned field by field
CREATE FUNCTION f(given a) RETURNS pair LANGUAGE plpgsql AS $$ DECLARE o pair; BEGIN
  o := ROW(given.p, given.q);
  IF given.k > 0 THEN o.two := given.r; END IF;
  RETURN o;
END $$;
CREATE FUNCTION g(a) RETURNS a LANGUAGE sql AS 'SELECT $1';
INSERT INTO t SELECT (f(a)).*, (g(a)).q FROM a;
-- t.x: a.p
-- t.y: f(a.q), f(a.r), f(a.k)
-- t.z: a.q

-- # a record's field is replaced
DO $$ DECLARE r record; BEGIN
  FOR r IN SELECT p, q FROM a LOOP r.q := 0; INSERT INTO log VALUES (r.p, r.q); END LOOP;
END $$;
-- log.v: a.p

-- # arrays
DO $$ DECLARE xs int[] := ARRAY(SELECT p FROM a); x int; BEGIN
  xs[(SELECT k FROM b)] := (SELECT m FROM b);
  FOREACH x IN ARRAY xs LOOP INSERT INTO t (x) VALUES (x); END LOOP;
END $$;
-- t.x: f(a.p), f(b.k), f(b.m)
-- t: FILTER a.p, FILTER b.k, FILTER b.m

-- # sets of rows
CREATE FUNCTION f(c int) RETURNS TABLE (i int, j int) LANGUAGE plpgsql AS $$ BEGIN
  IF c > 0 THEN RETURN QUERY SELECT m, n FROM b WHERE k > 0; END IF;
  SELECT p INTO i FROM a; RETURN NEXT;
END $$;
CREATE FUNCTION whole() RETURNS SETOF a LANGUAGE sql AS 'TABLE a';
CREATE FUNCTION loose() RETURNS SETOF record LANGUAGE sql AS 'SELECT m, n FROM b';
INSERT INTO t SELECT f.i, f.j, w.q + l.second FROM whole() w, f(w.r), loose() l(first int, second int);
-- t.x: b.m, a.p
-- t.y: b.n
-- t.z: f(a.q), f(b.n)
-- t: FILTER a.r, FILTER b.k

-- # rows that are only counted
CREATE FUNCTION f() RETURNS SETOF int LANGUAGE sql BEGIN ATOMIC SELECT m FROM b; END;
INSERT INTO t (x) SELECT count(*) FROM f();
-- t: FILTER b

-- # procedures, with OUT and INOUT
CREATE PROCEDURE swap(INOUT i int, OUT o int, INOUT j int, extra int DEFAULT 0) LANGUAGE plpgsql AS $$ BEGIN
  o := i; i := j; j := extra; INSERT INTO log (v) VALUES (o);
END $$;
CREATE PROCEDURE run() LANGUAGE plpgsql AS $$ DECLARE i int; j int; o int; BEGIN
  SELECT p, q INTO i, j FROM a;
  CALL swap(i, o, j);
  INSERT INTO t VALUES (i, j, o);
END $$;
CALL run();
-- log.v: a.p
-- t.x: a.q
-- t.z: a.p

-- # a function writes what a query passes it
CREATE FUNCTION note(i int) RETURNS int LANGUAGE sql AS 'INSERT INTO log (v) VALUES (i); SELECT m FROM b WHERE n > 0';
CREATE FUNCTION pass(i int, j int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM note(j); END $$;
SELECT pass(p, q), (SELECT 1) FROM a WHERE k > 0;
-- log.v: a.q
-- log: FILTER a.k

-- # what a write returns is its table's
DO $$ DECLARE id int; BEGIN
  INSERT INTO t (x) SELECT p FROM a RETURNING x INTO id;
  INSERT INTO log (v) VALUES (id);
END $$;
-- t.x: a.p
-- log.v: t.x
-- log: FILTER a

-- # recursion moves the arguments along
CREATE FUNCTION g(i int, j int, l int, depth int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN f(j, l, 0, depth - 1); END $$;
CREATE FUNCTION f(i int, j int, l int, depth int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO log (v) VALUES (j);
  IF depth = 0 THEN RETURN i; END IF;
  RETURN g(i, j, l, depth);
END $$;
INSERT INTO t (x) SELECT f(p, q, r, 2) FROM a;
-- t.x: f(a.p), f(a.q), f(a.r)
-- log.v: a.q, a.r

-- # tables of its own
CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  CREATE TEMP TABLE work ON COMMIT DROP AS SELECT p AS i, q AS j FROM a WHERE k > 0;
  UPDATE work SET j = i + 1;
  INSERT INTO log SELECT i, j FROM work;
  TRUNCATE work;
  INSERT INTO work (j) SELECT m FROM b;
  DELETE FROM work USING b WHERE j = n;
  INSERT INTO t (x, y) SELECT * FROM work;
END $$;
SELECT f();
-- log.v: a.p
-- log.w: f(a.p)
-- log: FILTER a.k
-- t.y: b.m
-- t: FILTER b.m, FILTER b.n

-- # a table of its own that another routine fills is a gap
CREATE PROCEDURE fill() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO work SELECT p FROM a; END $$;
DO $$ BEGIN CREATE TEMP TABLE work (i int); CALL fill(); INSERT INTO t (x) TABLE work; END $$;
-- t: ?
-- elsewhere: ?

-- # a lasting table that it makes
DO $$ BEGIN CREATE TABLE made AS SELECT p FROM a; INSERT INTO made SELECT m FROM b; END $$;
-- made.p: a.p, b.m

-- # dynamic SQL is a gap, unless it is written out
DO $$ DECLARE i int; j int; BEGIN
  EXECUTE 'SELECT p + $1 FROM a' INTO i USING (SELECT m FROM b);
  EXECUTE format('SELECT %I FROM a', 'q') INTO j;
  INSERT INTO log VALUES (i, j);
END $$;
-- log.v: f(a.p), f(b.m)
-- log.w: ?
-- elsewhere: ?

-- # a search path that is computed is a gap
DO $$ BEGIN PERFORM set_config('search_path', lower('public'), true); END $$;
-- elsewhere: ?

-- # arguments of any type
CREATE FUNCTION f(i anyelement, j anyelement) RETURNS anyelement LANGUAGE plpgsql AS $$ BEGIN RETURN greatest(j, j); END $$;
INSERT INTO t (x) SELECT f(p, q) FROM a;
-- t.x: f(a.q)

-- # an audit table is fed by the table that it audits
CREATE TABLE kept (i int, j int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_OP = 'DELETE' THEN INSERT INTO t (x) VALUES (OLD.i); ELSE INSERT INTO log (v) VALUES (NEW.j); END IF;
  RETURN COALESCE(NEW, OLD);
END $$;
CREATE TRIGGER early BEFORE INSERT OR DELETE ON kept FOR EACH ROW EXECUTE FUNCTION audit();
CREATE TRIGGER late AFTER INSERT OR DELETE ON kept FOR EACH ROW WHEN (true) EXECUTE FUNCTION audit();
INSERT INTO kept SELECT p, q FROM a;
-- kept.i: a.p
-- kept.j: a.q
-- log.v: kept.j
-- log: FILTER a

-- # a DELETE's trigger, with a condition
CREATE TABLE kept (i int, j int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (v) VALUES (OLD.i); RETURN OLD; END $$;
CREATE TRIGGER audit AFTER DELETE ON kept FOR EACH ROW WHEN (OLD.j > 0) EXECUTE FUNCTION audit();
DELETE FROM kept;
-- log.v: kept.i
-- log: FILTER kept.j

-- # a trigger logs a value and then replaces it, and drops some rows
CREATE TABLE kept (i int, j int, l int);
CREATE FUNCTION mask() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO log (v) VALUES (NEW.i);
  IF NEW.l < 0 THEN RETURN NULL; END IF;
  NEW.i := 0; RETURN NEW;
END $$;
CREATE TRIGGER mask BEFORE INSERT ON kept FOR EACH ROW EXECUTE FUNCTION mask();
INSERT INTO kept SELECT p, q, r FROM a;
-- log.v: a.p
-- kept.j: a.q
-- kept.l: a.r
-- kept: FILTER a.r

-- # triggers run in the order of their names, and only for their columns
CREATE TABLE kept (i int, j int, l int);
CREATE FUNCTION one() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.j := NEW.i; RETURN NEW; END $$;
CREATE FUNCTION two() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.l := NEW.j; NEW.i := 0; RETURN NEW; END $$;
CREATE FUNCTION undo() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN OLD; END $$;
CREATE TRIGGER b BEFORE UPDATE ON kept FOR EACH ROW EXECUTE FUNCTION two();
CREATE TRIGGER a BEFORE UPDATE OF i ON kept FOR EACH ROW EXECUTE FUNCTION one();
CREATE TRIGGER c BEFORE UPDATE OF j ON kept FOR EACH ROW EXECUTE FUNCTION undo();
UPDATE kept SET i = p FROM a;
-- kept.j: a.p
-- kept.l: a.p

-- # a trigger that sends every row elsewhere
CREATE TABLE front (i int, j int);
CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (NEW.*); RETURN NULL; END $$;
CREATE TRIGGER route BEFORE INSERT ON front FOR EACH ROW EXECUTE FUNCTION route();
INSERT INTO front SELECT p, q FROM a WHERE k > 0;
-- log.v: a.p
-- log.w: a.q
-- log: FILTER a.k

-- # INSTEAD OF
CREATE VIEW shown AS SELECT x AS i, y AS j FROM t;
CREATE FUNCTION store() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  UPDATE t SET x = NEW.i, y = NEW.j; INSERT INTO log VALUES (OLD.j, NEW.j); RETURN NEW;
END $$;
CREATE TRIGGER store INSTEAD OF UPDATE ON shown FOR EACH ROW EXECUTE FUNCTION store();
UPDATE shown SET j = p FROM a;
-- t.y: a.p
-- log.v: t.y
-- log.w: a.p

-- # transition tables, and a trigger that fires another
CREATE TABLE first (i int);
CREATE TABLE second (j int);
CREATE FUNCTION copy_all() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO second SELECT sum(i) FROM added; RETURN NULL; END $$;
CREATE FUNCTION copy_back() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF pg_trigger_depth() < 3 THEN INSERT INTO first VALUES (NEW.j); END IF; RETURN NULL;
END $$;
CREATE TRIGGER one AFTER INSERT ON first REFERENCING NEW TABLE AS added EXECUTE FUNCTION copy_all();
CREATE TRIGGER two AFTER INSERT ON second FOR EACH ROW EXECUTE FUNCTION copy_back();
INSERT INTO first VALUES (1);
-- second.j: agg(first.i)
-- first.i: second.j

-- # a partition's own trigger sees only some rows
CREATE TABLE whole (k int, i int) PARTITION BY LIST (k);
CREATE TABLE part (i int, k int);
ALTER TABLE whole ATTACH PARTITION part DEFAULT;
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  NEW.i := (SELECT m FROM b); INSERT INTO log (v) VALUES (NEW.k); RETURN NEW;
END $$;
CREATE TRIGGER fill BEFORE INSERT ON part FOR EACH ROW EXECUTE FUNCTION fill();
INSERT INTO whole SELECT k, p FROM a;
-- whole.k: a.k
-- whole.i: a.p, b.m
-- log.v: whole.k
-- log: FILTER a

-- # each branch of an upsert fires its own triggers
CREATE TABLE kept (i int PRIMARY KEY, j int, l int);
CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.l := NEW.j; RETURN NEW; END $$;
CREATE TRIGGER copy BEFORE UPDATE ON kept FOR EACH ROW EXECUTE FUNCTION copy();
INSERT INTO kept SELECT k, p FROM a ON CONFLICT (i) DO UPDATE SET j = (SELECT m FROM b);
-- kept.i: a.k
-- kept.j: a.p, b.m
-- kept.l: b.m

-- # a cursor is passed on
CREATE PROCEDURE drain(c refcursor) LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FETCH c INTO r; INSERT INTO t (x) VALUES (r.q); END $$;
CREATE FUNCTION next(c refcursor) RETURNS int LANGUAGE plpgsql AS $$ DECLARE i int; BEGIN FETCH c INTO i; RETURN i; END $$;
DO $$ DECLARE c refcursor := 'named'; BEGIN
  OPEN c FOR SELECT p, q FROM a; CALL drain(c);
  INSERT INTO log VALUES (next(c), next('named'));
END $$;
-- t.x: a.q
-- log.v: a.p
-- log.w: ?

-- # rows in an array, and fields within fields
CREATE TYPE outer_pair AS (inner_pair pair, n int);
DO $$ DECLARE all_rows pair[]; o outer_pair; r a; BEGIN
  SELECT * INTO r FROM a;
  all_rows := array_append(all_rows || ROW(r.p, r.q)::pair, ROW(r.p, 0)::pair);
  all_rows := all_rows || all_rows; o.inner_pair.one := r.k; o.inner_pair.two := r.r;
  INSERT INTO t SELECT one, two, (o.inner_pair).two FROM unnest(all_rows);
END $$;
-- t.x: f(a.p)
-- t.y: f(a.q)
-- t.z: a.r

-- # what RAISE says reaches its handler
DO $$ DECLARE r a; said text; BEGIN
  SELECT * INTO r FROM a;
  BEGIN RAISE '%', r.p USING DETAIL = r.q;
  EXCEPTION WHEN OTHERS THEN GET STACKED DIAGNOSTICS said = PG_EXCEPTION_DETAIL; INSERT INTO log VALUES (SQLERRM::int, said::int);
  END;
END $$;
-- log.v: f(a.p)
-- log.w: f(a.q)

-- # an aggregate's argument that only filters, and one that its function writes
CREATE FUNCTION add(total int, amount int, key int) RETURNS int LANGUAGE sql AS
  'INSERT INTO log (v) VALUES (amount); SELECT total + amount * m FROM b WHERE k = key';
CREATE AGGREGATE weighed(int, int) (SFUNC = add, STYPE = int, INITCOND = 0);
INSERT INTO t (x) SELECT weighed(p, q) FROM a;
-- t.x: agg(a.p), agg(b.m)
-- t: FILTER a.q, FILTER b.k
-- log.v: a.p

-- # an upsert into a table of its own
DO $$ BEGIN
  CREATE TEMP TABLE work (i int PRIMARY KEY, j int, l int);
  INSERT INTO work AS w (i, j) SELECT k, p FROM a ON CONFLICT (i) DO UPDATE SET l = excluded.j WHERE excluded.j > w.j;
  INSERT INTO t TABLE work;
END $$;
-- t.x: a.k
-- t.y: a.p
-- t.z: a.p
-- t: FILTER a.p

-- # a trigger's argument chooses a branch
CREATE TABLE kept (i int, j int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_ARGV[0] = 'other' THEN INSERT INTO t VALUES (NEW.absent); ELSE INSERT INTO log VALUES (NEW.j); END IF; RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON kept FOR EACH ROW EXECUTE FUNCTION audit('this');
INSERT INTO kept VALUES (1, 2);
-- log.v: kept.j

-- # a routine's TRUNCATE fires the triggers of the tables that it reaches
CREATE TABLE parent (i int PRIMARY KEY);
CREATE TABLE child (i int REFERENCES parent);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (v) SELECT i FROM child; RETURN NULL; END $$;
CREATE TRIGGER keep BEFORE TRUNCATE ON child EXECUTE FUNCTION keep();
DO $$ BEGIN TRUNCATE parent CASCADE; END $$;
-- log.v: child.i

-- # a check and a policy call a function that writes, and a default that is not taken calls nothing
CREATE FUNCTION note(i int) RETURNS bool LANGUAGE sql AS 'INSERT INTO log (v) VALUES (i); SELECT true';
CREATE FUNCTION unused() RETURNS int LANGUAGE sql AS 'INSERT INTO t (x) SELECT m FROM b; SELECT 0';
CREATE TABLE guarded (i int, j int);
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY seen ON guarded USING (note(j));
CREATE TABLE kept (i int CHECK (note(i)) DEFAULT unused());
INSERT INTO kept SELECT i FROM guarded;
-- kept.i: guarded.i
-- log.v: kept.i, guarded.j

-- # a REFRESH runs its view's functions
CREATE FUNCTION note(i int) RETURNS int LANGUAGE sql AS 'INSERT INTO public.log (v) VALUES (i); SELECT 0';
CREATE MATERIALIZED VIEW noted AS SELECT note(p) FROM a WITH NO DATA;
REFRESH MATERIALIZED VIEW noted;
-- log.v: a.p

-- # a value passes through a setting, and one that the client set has no source
CREATE TABLE kept (i int);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO log VALUES (current_setting('app.batch')::int, current_setting('app.user_id', true)::int); RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON kept FOR EACH ROW EXECUTE FUNCTION audit();
DO $$ BEGIN PERFORM set_config('app.batch', p::text, true) FROM a; INSERT INTO kept VALUES (1); END $$;
-- log.v: f(a.p)

-- # a value that is put into a sequence is a gap too
CREATE SEQUENCE numbers;
DO $$ BEGIN PERFORM setval('numbers', max(p)) FROM a; INSERT INTO log (v) VALUES (nextval('numbers')); END $$;
-- log.v: agg(a.p)
-- elsewhere: ?

-- # a sequence that is set from its own column is none
CREATE TABLE kept (id serial, other int GENERATED BY DEFAULT AS IDENTITY);
SELECT setval('kept_id_seq', max(id)), setval(pg_get_serial_sequence('kept', 'other'), max(other), false) FROM kept;

-- # a routine's search path holds for the routines and triggers that it sets off
CREATE TABLE b (m int);
CREATE FUNCTION look() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(n) FROM b); END';
CREATE FUNCTION atomic() RETURNS int SET search_path = public RETURN look();
CREATE PROCEDURE keep() LANGUAGE plpgsql AS 'BEGIN INSERT INTO log (v) SELECT k FROM b; END';
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN SELECT n INTO NEW.i FROM b; RETURN NEW; END';
CREATE TABLE kept (i int);
CREATE TRIGGER stamp BEFORE INSERT ON kept FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql SET search_path = public AS $$ BEGIN
  CALL own.keep(); INSERT INTO own.kept VALUES (0); RETURN own.look();
END $$;
INSERT INTO t (x, y) VALUES (f(), atomic());
-- t.x: agg(b.n)
-- t.y: agg(b.n)
-- log.v: b.k
-- kept.i: b.n

-- # a trigger that may return OLD changes no column that the UPDATE leaves alone
CREATE TABLE kept (i int, j int);
CREATE FUNCTION unless_same() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF NEW.j IS DISTINCT FROM OLD.j THEN RETURN NEW; ELSE RETURN OLD; END IF;
END $$;
CREATE TRIGGER unless_same BEFORE UPDATE ON kept FOR EACH ROW EXECUTE FUNCTION unless_same();
UPDATE kept SET j = p FROM a;
-- kept.j: f(a.p)

-- # DEFAULT in one of several rows
CREATE FUNCTION look() RETURNS int LANGUAGE sql AS 'INSERT INTO log (v) SELECT k FROM b; SELECT m FROM b';
CREATE TABLE kept (i int, j int DEFAULT look());
INSERT INTO kept (j, i) VALUES (1, 2), (DEFAULT, DEFAULT);
-- kept.j: b.m
-- log.v: b.k

-- # a partition's own default, an argument's default, a domain's check and a trigger's condition call functions that write
CREATE FUNCTION by_default() RETURNS int LANGUAGE sql AS 'INSERT INTO t (x) SELECT m FROM b; SELECT 0';
CREATE FUNCTION by_argument() RETURNS int LANGUAGE sql AS 'INSERT INTO t (y) SELECT n FROM b; SELECT 0';
CREATE FUNCTION unused() RETURNS int LANGUAGE sql AS 'INSERT INTO t (y) SELECT r FROM a; SELECT 0';
CREATE FUNCTION f(i int DEFAULT by_argument(), j int DEFAULT unused()) RETURNS int LANGUAGE sql AS 'SELECT i';
CREATE FUNCTION by_check(i int) RETURNS bool LANGUAGE sql AS 'INSERT INTO log SELECT k, i FROM b; SELECT true';
CREATE DOMAIN checked AS int CHECK (by_check(VALUE));
CREATE FUNCTION by_condition(i int) RETURNS bool LANGUAGE sql AS 'INSERT INTO t (z) VALUES (i); SELECT false';
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TABLE whole (i int, j int) PARTITION BY LIST (i);
CREATE TABLE part PARTITION OF whole (j DEFAULT by_default()) DEFAULT;
CREATE TRIGGER nothing AFTER INSERT ON whole FOR EACH ROW WHEN (by_condition(NEW.i)) EXECUTE FUNCTION nothing();
INSERT INTO part (i) VALUES (f(j => 1)::checked);
-- t.x: b.m
-- t.y: b.n
-- t.z: whole.i
-- log.v: b.k
-- log.w: ?
