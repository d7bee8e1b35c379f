-- The first write after a TRUNCATE replaces the table's lineage
-- since: 15
CREATE TABLE s (old int, new int, more int);
CREATE TABLE reloaded (v int); CREATE TABLE undone (v int); CREATE TABLE idle (v int);
CREATE TABLE parent (v int PRIMARY KEY); CREATE TABLE child (v int REFERENCES parent);
INSERT INTO reloaded SELECT old FROM s; INSERT INTO undone SELECT old FROM s; INSERT INTO idle SELECT old FROM s; INSERT INTO child SELECT old FROM s;
TRUNCATE TABLE ONLY public.reloaded, idle RESTART IDENTITY;
BEGIN; TRUNCATE undone; ROLLBACK;
TRUNCATE parent CASCADE;
\connect
INSERT INTO reloaded SELECT new FROM s; INSERT INTO reloaded SELECT more FROM s;
INSERT INTO undone SELECT new FROM s;
INSERT INTO child SELECT new FROM s;
-- expect: s.new -> reloaded.v
-- expect: s.more -> reloaded.v
-- expect: s.old -> undone.v
-- expect: s.new -> undone.v
-- expect: s.old -> idle.v
-- expect: s.new -> child.v
