-- Bodies in the less usual corners of the grammar. They also seed the fuzzer.
CREATE TABLE t (a int, b int[], "end" text);
CREATE TYPE inner_pair AS (x int, y int);
CREATE TYPE outer_pair AS (p inner_pair, ps inner_pair[]);

CREATE FUNCTION keywords_as_names(query int, "if" int) RETURNS SETOF int LANGUAGE plpgsql AS $$
#print_strict_params on
#variable_conflict use_column
<<top>> DECLARE forward int = 1; DECLARE message text COLLATE "C" NOT NULL DEFAULT ''; o outer_pair;
BEGIN
  forward = "if"; top.forward := f.a FROM t f; o.p.x := forward; o.ps[1].y = 2;
  RETURN NEXT keywords_as_names.query; RETURN;
END top; $$;

CREATE PROCEDURE every_loop(INOUT n int) LANGUAGE plpgsql AS $$
DECLARE c SCROLL CURSOR (i int, j int) IS SELECT * FROM t WHERE a BETWEEN i AND j; r t; part int[]; x int; y int;
BEGIN
  FOR i IN REVERSE n..1.5 BY n LOOP CONTINUE; END LOOP;
  FOR x, y IN VALUES (1, 2) LOOP EXIT WHEN CASE WHEN x > y THEN true END; END LOOP;
  FOR r IN EXECUTE 'TABLE t' USING n LOOP NULL; END LOOP;
  FOREACH part SLICE 1 IN ARRAY ARRAY[r.b] LOOP END LOOP;
  FOREACH x, y IN ARRAY ARRAY[(1, 2)::inner_pair] LOOP END LOOP;
  OPEN c(j := 1, i := 2); FETCH ABSOLUTE n + 1 IN c INTO r; MOVE BACKWARD ALL FROM c;
  UPDATE t SET "end" = r.end WHERE CURRENT OF c RETURNING a INTO STRICT n;
  COMMIT AND CHAIN;
END $$;

CREATE FUNCTION every_raise() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE n ALIAS FOR new; why text;
BEGIN
  RAISE NOTICE '% %%', n.a USING HINT = 'a', DETAIL := n.b::text;
  BEGIN RAISE SQLSTATE '22012'; EXCEPTION WHEN division_by_zero THEN
    GET STACKED DIAGNOSTICS why = MESSAGE_TEXT, why := PG_EXCEPTION_HINT; RAISE;
  END;
  IF (CASE WHEN n.a > 0 THEN true END) THEN RAISE unique_violation USING MESSAGE = why; ELSEIF false THEN END IF;
  RETURN CASE WHEN TG_OP = 'DELETE' THEN old ELSE n END;
END $$;
CREATE TRIGGER every_raise BEFORE INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION every_raise();

DO $$ BEGIN
  CREATE RULE twice AS ON UPDATE TO t DO ALSO (NOTIFY a; NOTIFY b);
  CREATE FUNCTION made() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;
  WITH gone AS (DELETE FROM t RETURNING *) INSERT INTO t TABLE gone;
  MERGE INTO t USING t s ON false WHEN NOT MATCHED THEN INSERT (a) VALUES (s.a);
END $$;
