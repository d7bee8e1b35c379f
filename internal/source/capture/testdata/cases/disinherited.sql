-- A view on a parent loses a child at once, though the child has another parent, heirs or a successor
-- since: 15
CREATE TABLE parent (v int); CREATE TABLE other (v int); CREATE TABLE s (a int);
CREATE TABLE child () INHERITS (parent, other); CREATE TABLE grandchild () INHERITS (child); CREATE TABLE gone () INHERITS (parent);
CREATE VIEW family AS SELECT v FROM parent;
ALTER TABLE child NO INHERIT parent;
DROP TABLE gone; CREATE TABLE gone (v int);
UPDATE parent SET v = a FROM s;
-- expect: parent.v -> family.v
-- expect: s.a -> parent.v
