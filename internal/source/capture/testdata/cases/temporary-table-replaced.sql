-- A temporary table does not pass on values that it never got, or has lost
CREATE TABLE s (a int, b int); CREATE TABLE shaped (v int); CREATE TABLE updated (v int); CREATE TABLE deleted (v int); CREATE TABLE kept (v int);
CREATE TEMP TABLE work AS SELECT a AS v FROM s WITH NO DATA;
INSERT INTO work SELECT b FROM s;
INSERT INTO shaped TABLE work;
UPDATE work SET v = (SELECT a FROM s);
INSERT INTO updated TABLE work;
DELETE FROM work WHERE true;
INSERT INTO work SELECT b FROM s;
INSERT INTO deleted TABLE work;
DELETE FROM work WHERE true AND v > 0;
DO $$ BEGIN UPDATE work SET v = 0; EXCEPTION WHEN OTHERS THEN NULL; END $$;
INSERT INTO kept TABLE work;
-- expect: s.b -> shaped.v
-- expect: s.a -> updated.v
-- expect: s.b -> deleted.v
-- expect: s.b -> kept.v UNVERIFIED
