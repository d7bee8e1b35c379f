-- Where nothing shows what a bare name means, a COPY gives gaps. DISCARD forgets temporary tables and the path
-- since: 15
CREATE SCHEMA east; CREATE SCHEMA west;
CREATE TABLE s (old int, new int); CREATE TABLE u (v int); CREATE TABLE west.u (v int);
CREATE TABLE exported (v int); COPY exported TO '$DIR/doubted';
SET search_path = east;
DISCARD ALL;
COPY u FROM '$DIR/doubted';
CREATE TABLE kept (v int); INSERT INTO kept SELECT old FROM s;
CREATE TEMP TABLE kept (v int);
DISCARD TEMP;
TRUNCATE kept; INSERT INTO kept SELECT new FROM s;
-- expect: exported -> @doubted
-- expect: gap u
-- expect: gap west.u
-- expect: s.new -> kept.v
