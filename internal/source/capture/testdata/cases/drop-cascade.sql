-- A cascade takes views and columns with it
-- since: 15
CREATE SCHEMA old; CREATE DOMAIN grade AS int;
CREATE TABLE old.pupil (age int); CREATE TABLE mark (g grade, n int); CREATE TABLE report (g int, n int, age int);
CREATE VIEW ages AS SELECT age FROM old.pupil; CREATE VIEW oldest AS SELECT max(age) AS age FROM ages;
INSERT INTO report SELECT g, n, age FROM mark, oldest;
DROP SCHEMA old CASCADE;
DROP DOMAIN grade CASCADE;
-- expect: mark.n -> report.n
