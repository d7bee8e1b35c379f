-- Renames of schemas, tables, inherited columns and a view's columns
-- since: 15
CREATE SCHEMA raw; CREATE SCHEMA mart;
CREATE TABLE raw.base (x int); CREATE TABLE raw.heir (y int) INHERITS (raw.base); CREATE TABLE t (v int);
INSERT INTO t SELECT x FROM raw.heir;
CREATE VIEW inner_view AS SELECT v FROM t; CREATE VIEW outer_view AS SELECT v FROM inner_view;
CREATE TABLE filled (v int); INSERT INTO filled TABLE inner_view; CREATE TABLE untouched (v int); INSERT INTO untouched TABLE outer_view;
ALTER SCHEMA raw RENAME TO landing;
ALTER TABLE landing.base RENAME x TO z;
ALTER TABLE t SET SCHEMA mart;
ALTER VIEW inner_view RENAME COLUMN v TO w;
-- expect: landing.heir.z -> mart.t.v
-- expect: mart.t.v -> inner_view.w
-- expect: inner_view.w -> outer_view.v
-- expect: outer_view.v -> untouched.v
-- expect: gap filled
