-- What the files in cases/ run on. A case starts at "-- # name", or at
-- "-- # 17+ name" if it needs that version. Its other comments are all of its
-- lineage, self-edges aside:
--
--   -- t.x: a.p, f(a.q), agg(a.r), ?     IDENTITY, TRANSFORMATION, AGGREGATION, a gap
--   -- t: FILTER a.p, FILTER b, @file, ?  indirect edges, an object edge, a gap
--
-- No plan may hold the word "secret", which the cases use in literals.

CREATE TABLE a (k int, p int, q int, r int);
CREATE TABLE b (k int, m int, n int);
CREATE TABLE c (k int, u int);
CREATE TABLE t (k int PRIMARY KEY, x int, y int, z int);
CREATE TABLE w (k bigint, x numeric(9, 2), y text);

CREATE TYPE pair AS (one int, two int);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE rich (list int[], other int[], duo pair, doc jsonb, page xml, word varchar(9), size positive);

CREATE TABLE holes (gone int, p int, lost int, q int);
ALTER TABLE holes DROP gone, DROP lost;
CREATE TABLE odd (":relid" int, "[" int, "<>" int, "0" int, "a b" int, "}(" int, """q""" int, "PH" int, ph int, "é\" int);

CREATE TABLE priced (net int, tax int, gross int GENERATED ALWAYS AS (net + tax) STORED,
                     same int GENERATED ALWAYS AS (net) STORED);

CREATE TABLE meter (day int, kwh int) PARTITION BY RANGE (day);
CREATE TABLE meter_early (day int, kwh int) PARTITION BY RANGE (day);
CREATE TABLE meter_first (kwh int, day int);
ALTER TABLE meter ATTACH PARTITION meter_early FOR VALUES FROM (0) TO (100);
ALTER TABLE meter_early ATTACH PARTITION meter_first FOR VALUES FROM (0) TO (10);

CREATE TABLE animal (legs int, eyes int);
CREATE TABLE bird (wings int, eyes int, legs int);
ALTER TABLE bird INHERIT animal;

CREATE VIEW a_view AS SELECT p + q AS total, r FROM a WHERE k > 0;
CREATE VIEW t_view AS SELECT y AS why, k AS key, x AS ex, x + z AS total FROM t WHERE z > 0;
CREATE VIEW t_view_view AS SELECT ex AS e, key FROM t_view;

CREATE FUNCTION twice(i int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT i * 2 + extract(day FROM date ''2020-01-01'')::int';
CREATE FUNCTION lookup(i int) RETURNS int STABLE LANGUAGE sql AS 'SELECT u FROM c WHERE k = i';
CREATE FUNCTION fibs(i int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT max(u) FROM c';
CREATE FUNCTION unseen_rows() RETURNS SETOF c LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'TABLE ' || 'c'; END $$;
CREATE FUNCTION unseen(i int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN
    EXECUTE 'SELECT ' || 1 INTO n; RETURN n + i;
END $$;
CREATE OPERATOR @# (RIGHTARG = int, FUNCTION = lookup);
CREATE SEQUENCE counter;

CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE VIEW triggered AS SELECT k, u FROM c;
CREATE TRIGGER swallow INSTEAD OF INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION swallow();
CREATE TABLE ruled (k int);
CREATE RULE elsewhere AS ON INSERT TO ruled DO INSTEAD INSERT INTO c (k) VALUES (new.k);
CREATE TABLE echoed (k int);
CREATE RULE echo AS ON INSERT TO echoed DO ALSO INSERT INTO c (k) VALUES (new.k);

CREATE FUNCTION wraps(i int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT FIBS (i)';
CREATE FUNCTION joins(i int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT u FROM generate_series(1, i) JOIN c ON true';
CREATE FUNCTION step(i int, j int) RETURNS int IMMUTABLE RETURN lookup(i + j);
CREATE AGGREGATE looks_up(int) (SFUNC = step, STYPE = int);
CREATE TABLE defaulted (given int DEFAULT lookup(1), asked int DEFAULT lookup(1), omitted int DEFAULT lookup(1), pure int DEFAULT twice(1));

CREATE TABLE stamped (k int, x int, "Y" int, z int, at timestamptz, body text, words tsvector);
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.at := now(); -- ; NEW.k := 1;
    IF NEW.k = 1 THEN /* why */ new.X = NEW.k; END IF;
    SELECT k, u INTO STRICT NEW."Y", NEW.z FROM c WHERE NEW.k = k;
    RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TRIGGER late AFTER UPDATE ON stamped FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TRIGGER words BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.simple', body);
CREATE TABLE swapped (k int, x int);
CREATE FUNCTION swap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN ROW(NEW.x, NEW.k); END';
CREATE TRIGGER swap BEFORE UPDATE ON swapped FOR EACH ROW EXECUTE FUNCTION swap();
