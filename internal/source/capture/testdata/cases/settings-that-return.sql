-- A setting has a column's value again after a rollback or a local value, and takes one by a dynamic SET
CREATE TABLE s (a int, b int, c int, d int); INSERT INTO s VALUES (1, 2, 3, 4);
CREATE TABLE t (a text, b text, c text, d text); CREATE TABLE through_view (v text);
SELECT set_config('app.a', a::text, false), set_config('app.b', b::text, false), set_config('app.c', c::text, false) FROM s;
BEGIN; SET app.a = 0; ROLLBACK;
SELECT set_config('app.b', '0', true);
BEGIN; SET app.c = 0; COMMIT;
DO $$ BEGIN EXECUTE format('SET app.d = %L', (SELECT d FROM s)); END $$;
INSERT INTO t VALUES (current_setting('app.a'), current_setting('app.b'), current_setting('app.c'), current_setting('app.d'));
-- A view's edges are the same for all sessions.
CREATE VIEW shown AS SELECT current_setting('app.a') AS v;
INSERT INTO through_view TABLE shown;
-- expect: s.a -> t.a
-- expect: s.b -> t.b
-- expect: s.d -> t.d
-- expect: shown.v -> through_view.v
-- expect: gap through_view
