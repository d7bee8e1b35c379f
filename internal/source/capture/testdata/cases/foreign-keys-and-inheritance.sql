-- Foreign-key checks give nothing. A write to a parent reaches the children that it has then
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE key (id int PRIMARY KEY); CREATE TABLE ref (id int REFERENCES key ON DELETE CASCADE);
INSERT INTO s VALUES (1, 1);
INSERT INTO key SELECT a FROM s; INSERT INTO ref SELECT b FROM s; DELETE FROM key;
CREATE TABLE parent (v int); CREATE TABLE child () INHERITS (parent); CREATE TABLE former () INHERITS (parent); CREATE TABLE gone () INHERITS (parent);
ALTER TABLE former NO INHERIT parent; DROP TABLE gone;
UPDATE parent SET v = a FROM s;
-- expect: s.a -> key.id
-- expect: s.b -> ref.id
-- expect: s.a -> parent.v
-- expect: s.a -> child.v
