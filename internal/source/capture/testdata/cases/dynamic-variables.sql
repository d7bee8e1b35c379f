-- Dynamic SQL that was seen to run gives and takes variables, round by round
-- since: 15
CREATE TABLE s1 (v int); CREATE TABLE s2 (v int); CREATE TABLE t1 (v int); CREATE TABLE t2 (v int);
CREATE TABLE summed (v int); CREATE TABLE diary (what text); CREATE TABLE listed (v int);
INSERT INTO s1 VALUES (1); INSERT INTO s2 VALUES (2);
DO $$ DECLARE n int; total int := 0; BEGIN
  FOR i IN 1 .. 2 LOOP
    EXECUTE format('SELECT max(v) FROM s%s', i) INTO n;
    EXECUTE format('INSERT INTO t%s VALUES ($1)', i) USING n;
    total := total + n;
  END LOOP;
  INSERT INTO summed VALUES (total);
END $$;
CREATE FUNCTION rows_of(t text) RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE format('SELECT v FROM %I', t); END $$;
INSERT INTO listed SELECT * FROM rows_of('s2');
\connect
DO $$ BEGIN EXECUTE format('INSERT INTO %I VALUES (%L)', 'diary', 'no table was read'); END $$;
-- expect: s1.v -> t1.v
-- expect: s2.v -> t2.v
-- expect: s1.v -> summed.v
-- expect: s2.v -> summed.v
-- expect: s2.v -> listed.v
