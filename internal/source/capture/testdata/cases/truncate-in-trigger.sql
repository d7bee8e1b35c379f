-- A trigger that only truncates logs nothing when it fires again, whichever statement fired it first
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE watched (v int); CREATE TABLE other (v int); CREATE TABLE cache (v int); CREATE TABLE memo (v int);
CREATE FUNCTION clear_cache() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN TRUNCATE cache; RETURN NULL; END $$;
CREATE FUNCTION clear_memo() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN TRUNCATE memo; RETURN NULL; END $$;
CREATE TRIGGER clear AFTER INSERT OR DELETE ON watched EXECUTE FUNCTION clear_cache();
CREATE TRIGGER clear AFTER INSERT ON other EXECUTE FUNCTION clear_memo();
INSERT INTO watched VALUES (1); INSERT INTO cache SELECT a FROM s;
DELETE FROM watched; INSERT INTO cache SELECT b FROM s;
DO $$ BEGIN INSERT INTO other VALUES (1); END $$; INSERT INTO memo SELECT a FROM s;
INSERT INTO other VALUES (2); INSERT INTO memo SELECT b FROM s;
-- expect: s.a -> cache.v
-- expect: s.b -> cache.v
-- expect: gap cache
-- expect: s.a -> memo.v
-- expect: s.b -> memo.v
-- expect: gap memo
