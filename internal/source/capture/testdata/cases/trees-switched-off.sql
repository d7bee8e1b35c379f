-- A session that stops logging trees gives gaps, not silence
-- since: 15
CREATE TABLE s (a int); CREATE TABLE t (v int);
SET debug_print_parse = off;
INSERT INTO t SELECT a FROM s;
CREATE TABLE u AS SELECT a FROM s;
-- expect: gap t
-- expect: gap u
