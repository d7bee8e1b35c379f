-- What a user logs is never taken for the server's own records
-- since: 15
CREATE TABLE s (a int); CREATE TABLE t (v int);
INSERT INTO t SELECT a FROM s;
DO $$ BEGIN
  RAISE LOG 'headwater' USING DETAIL = jsonb_build_object('XID', pg_current_xact_id()::text::bigint, 'Dropped', ARRAY['s'::regclass::oid::bigint]);
  RAISE LOG 'parse tree:' USING DETAIL = '{QUERY :commandType 3';
END $$;
-- expect: s.a -> t.v
