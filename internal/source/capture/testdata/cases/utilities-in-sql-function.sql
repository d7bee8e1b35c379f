-- The log has no text for a statement in a function of LANGUAGE sql, so its source gives that
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE landing (v int); CREATE TABLE mixed (v int, w int);
INSERT INTO landing SELECT b FROM s; INSERT INTO mixed (w) SELECT a FROM s;
CREATE FUNCTION move() RETURNS void LANGUAGE sql AS $$
  COPY s TO '$DIR/whole'; -- a comment; with a semicolon
  SELECT ';';;
  TRUNCATE landing;
  COPY landing FROM '$DIR/whole';
  ALTER TABLE mixed ALTER v TYPE bigint USING w
$$;
SELECT move();
-- expect: s -> @whole
-- expect: @whole -> landing
-- expect: s.a -> mixed.w
-- reaches: s.a -> mixed.v
