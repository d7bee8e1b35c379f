-- A write through a view reaches its table. One that a rule adds is a gap
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE t (v int); CREATE TABLE ruled (v int); CREATE TABLE echo (v int);
CREATE VIEW front AS SELECT v AS shown FROM t;
INSERT INTO front SELECT a FROM s;
CREATE RULE also AS ON INSERT TO ruled DO ALSO INSERT INTO echo VALUES (NEW.v);
INSERT INTO ruled SELECT b FROM s;
-- expect: t.v -> front.shown
-- expect: s.a -> t.v
-- expect: s.b -> ruled.v
-- expect: gap ruled
-- expect: gap echo
