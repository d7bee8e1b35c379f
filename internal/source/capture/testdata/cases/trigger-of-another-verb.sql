-- A statement fires the triggers of what it does to each table, whatever words it holds
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE watched (v int); CREATE TABLE other (v int); CREATE TABLE cache (v int);
CREATE FUNCTION clear_cache() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN TRUNCATE cache; RETURN NULL; END $$;
CREATE TRIGGER clear AFTER UPDATE ON watched EXECUTE FUNCTION clear_cache();
UPDATE watched SET v = 1; INSERT INTO cache SELECT a FROM s;
INSERT INTO watched SELECT 1 FROM other FOR UPDATE;
WITH changed AS (UPDATE other SET v = 1) INSERT INTO watched VALUES (1);
INSERT INTO cache SELECT b FROM s;
-- expect: s.a -> cache.v
-- expect: s.b -> cache.v
