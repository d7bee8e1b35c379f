-- A function is declared IMMUTABLE, and reads a table all the same
CREATE TABLE tariff (cur text, usd numeric); CREATE TABLE request (cur text);
CREATE FUNCTION best(text[]) RETURNS numeric IMMUTABLE LANGUAGE sql AS $$ SELECT max(usd) FROM unnest($1) c, tariff WHERE cur = c $$;
CREATE TABLE quoted AS SELECT best(ARRAY[cur]) AS usd FROM request;
-- expect: tariff.usd -> quoted.usd
