-- Keys of JSON that one statement builds and reads. flow.sql explains the notation.
CREATE TABLE client (id int, gone int, city text, "tax é" text, extra jsonb);
ALTER TABLE client DROP gone;
CREATE TABLE o (x text, y text, z text);

-- # a key of a row
INSERT INTO o SELECT to_jsonb(c) ->> 'city', row_to_json(c) -> 'tax é', to_json(c)::jsonb ->> 'absent' FROM client c;
-- o.x: f(client.city)
-- o.y: f(client.tax é)

-- # of a subquery's row, and through CTEs and unions
WITH j AS (SELECT to_jsonb(s) AS doc FROM (SELECT id AS n, city FROM client) s UNION ALL SELECT jsonb_build_object('n', extra) FROM client)
INSERT INTO o (x) SELECT doc ->> 'n' FROM j;
-- o.x: f(client.id), f(client.extra)

-- # nested keys, paths and subscripts
INSERT INTO o SELECT j -> 'in' ->> 'city', j #>> '{in,id}', j['top'] FROM (
  SELECT jsonb_build_object('in', to_jsonb(c), 'top', "tax é") AS j FROM client c) s;
-- o.x: f(client.city)
-- o.y: f(client.id)
-- o.z: f(client.tax é)

-- # keys that are taken out
INSERT INTO o SELECT j - 'id' - 'tax é' - 'extra', j - '{city,tax é,extra}'::text[], (j - ARRAY['id'] #- '{city}') ->> 'city'
FROM (SELECT to_jsonb(c) AS j FROM client c) s;
-- o.x: f(client.city)
-- o.y: f(client.id)

-- # keys that are replaced
INSERT INTO o SELECT (j || jsonb_build_object('city', id)) ->> 'city', jsonb_set(j, '{id}', extra), jsonb_set(j, '{id}', extra) -> 'city'
FROM (SELECT id, extra, jsonb_build_object('id', id, 'city', city) AS j FROM client) s;
-- o.x: f(client.id)
-- o.y: f(client.city), f(client.extra)
-- o.z: f(client.city)

-- # a key that is computed may be any
INSERT INTO o SELECT jsonb_build_object('a', id, 'b', extra) ->> city, jsonb_build_object(city, id, 'b', extra) ->> 'a' FROM client;
-- o.x: f(client.id), f(client.extra), f(client.city)
-- o.y: f(client.id), f(client.city)

-- # records from objects
INSERT INTO o SELECT r.city, p.id, (jsonb_populate_record(NULL::client, j))."tax é"
FROM (SELECT to_jsonb(c) AS j FROM client c) s, jsonb_to_record(j) r(city text), jsonb_populate_record(NULL::client, j) p;
-- o.x: f(client.city)
-- o.y: f(client.id)
-- o.z: f(client.tax é)

-- # objects in arrays
INSERT INTO o SELECT e ->> 'city', list -> 0 ->> 'id', r.b
FROM (SELECT jsonb_agg(jsonb_build_object('id', id, 'city', city, 'b', extra)) AS list FROM client) s,
     jsonb_array_elements(list) e, jsonb_to_recordset(list) r(id int, b text);
-- o.x: agg(client.city)
-- o.y: agg(client.id)
-- o.z: agg(client.extra)

-- # a key is not taken out of the objects in an array
INSERT INTO o SELECT jsonb_agg(s) - 'id', jsonb_agg(s) #> '{0,id}' FROM (SELECT id, city FROM client) s;
-- o.x: agg(client.id), agg(client.city)
-- o.y: agg(client.id), agg(client.city)

-- # a subscript is a key, and no element
INSERT INTO o (x) SELECT (jsonb_build_object('a', jsonb_build_object('b', id), 'b', city))[city] ->> 'b' FROM client;
-- o.x: f(client.id), f(client.city)

-- # a stored object is one column
INSERT INTO o (x) SELECT to_jsonb(c) -> 'extra' ->> 'id' FROM client c;
-- o.x: f(client.extra)

-- # 16+ the standard's constructor
INSERT INTO o (x) SELECT JSON_OBJECT('a': id, 'b': city RETURNING jsonb) ->> 'b' FROM client;
-- o.x: f(client.city)

-- # through variables and functions
CREATE FUNCTION public_part(c client) RETURNS jsonb LANGUAGE plpgsql AS $$ DECLARE j jsonb := to_jsonb(c); BEGIN
  FOR i IN 1..2 LOOP j := j - 'tax é'; END LOOP;
  RETURN j - 'tax é' - 'extra';
END $$;
INSERT INTO o SELECT public_part(c), public_part(c) ->> 'id' FROM client c;
-- o.x: f(client.id), f(client.city)
-- o.y: f(client.id)

-- # a trigger's row
CREATE TABLE person (name text, password text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO o (x) VALUES (to_jsonb(NEW) - 'password'); RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON person FOR EACH ROW EXECUTE FUNCTION audit();
INSERT INTO person VALUES ('secret', 'secret');
-- o.x: f(person.name)

-- # a key that a trigger's argument, a variable or an argument gives
CREATE TABLE person (name text, password text, pin text);
CREATE FUNCTION part(j jsonb, key text) RETURNS text LANGUAGE sql AS 'SELECT j ->> key';
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE key text := TG_ARGV[1]; BEGIN
  INSERT INTO o VALUES (to_jsonb(NEW) - TG_ARGV, part(to_jsonb(NEW), key), part(to_jsonb(NEW), 'name')); RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT ON person FOR EACH ROW EXECUTE FUNCTION audit(password, pin);
INSERT INTO person VALUES ('secret', 'secret');
-- o.x: f(person.name)
-- o.y: f(person.pin)
-- o.z: f(person.name)

-- # a key that a recursion changes may be any
CREATE FUNCTION part(j jsonb, key text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
  IF random() < 0.5 THEN RETURN j ->> key; END IF; RETURN part(j, 'b');
END $$;
INSERT INTO o (x) SELECT part(jsonb_build_object('a', id, 'b', city), 'a') FROM client;
-- o.x: f(client.id), f(client.city)

-- # keys that are set within keys, or by a subscript
DO $$ DECLARE c client; j jsonb := '{"n": {}}'; BEGIN
  SELECT * INTO c FROM client;
  j := jsonb_set(jsonb_insert(j, '{n,a}', to_jsonb(c.id)), '{n,b}', to_jsonb(c.city), true);
  j['m']['a'] := c.extra;
  INSERT INTO o VALUES (j #>> '{n,a}', (j #- '{n,a}') -> 'n', j -> 'm' ->> 'a');
END $$;
-- o.x: f(client.id)
-- o.y: f(client.city)
-- o.z: f(client.extra)

-- # a JSON path of keys alone, a text on the way, and a list of keys
INSERT INTO o SELECT jsonb_path_query_first(jsonb_build_object('all', jsonb_build_array(c)), '$.all[*].city'),
  to_json(c)::text::jsonb ->> 'id', (SELECT max(key) FROM jsonb_each(to_jsonb(c))) FROM client c;
-- o.x: f(client.city)
-- o.y: f(client.id)

-- # a JSON path with a filter takes the whole
INSERT INTO o (x) SELECT jsonb_path_query_first(jsonb_build_object('a', id, 'b', city), '$.a ? ($.b == "x")') FROM client;
-- o.x: f(client.id), f(client.city)

-- # 17+ JSON_VALUE and JSON_TABLE
INSERT INTO o (x, y) SELECT JSON_VALUE(to_jsonb(c), '$.city'), n FROM client c, JSON_TABLE(to_jsonb(c), '$' COLUMNS (n text PATH '$.id'));
-- o.x: f(client.city)
-- o.y: f(client.id)

-- # the fields of a type, and a row that an object overwrites
CREATE TYPE place AS ("City" text, id text);
INSERT INTO o SELECT to_jsonb(ROW(city, id)::place) ->> 'City', (jsonb_populate_record(NULL::place, to_jsonb(c))).id,
  (jsonb_populate_record(c, jsonb_build_object('city', extra))).city FROM client c;
-- o.x: f(client.city)
-- o.y: f(client.id)
-- o.z: f(client.extra)

-- # hstore
CREATE EXTENSION hstore SCHEMA own;
INSERT INTO o SELECT hstore(c) -> 'city', hstore(c) - ARRAY['city', 'extra', 'tax é'], (c #= hstore('city', id::text)).city FROM client c;
-- o.x: f(client.city)
-- o.y: f(client.id)
-- o.z: f(client.id)

-- # whether an object has a key rests on no value, unless nulls were stripped or it is an array
INSERT INTO o SELECT to_jsonb(c) ? 'city', jsonb_strip_nulls(jsonb_build_object('a', id)) ? 'a', jsonb_build_array(city) ?| '{a}' FROM client c;
-- o.y: f(client.id)
-- o.z: f(client.city)
