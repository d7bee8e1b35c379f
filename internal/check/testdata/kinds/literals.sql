-- case: a column takes the sequence that a literal names
-- verdict: UNKNOWN
-- prints: public.old_id_seq goes with it
-- schema
CREATE TABLE old (id serial, note text);
CREATE TABLE address (street text, number int);
CREATE TABLE loaded (id serial, note text);
-- workload
SELECT nextval('old_id_seq');
-- change
ALTER TABLE old DROP id;

-- case: a table takes that sequence
-- verdict: UNKNOWN
-- change
DROP TABLE old;

-- case: the sequence is kept
-- verdict: SAFE
-- change
ALTER SEQUENCE old_id_seq OWNED BY NONE;
DROP TABLE old;

-- case: the sequence's column is renamed, and another dropped
-- verdict: SAFE
-- change
ALTER TABLE old RENAME id TO key;
ALTER TABLE old DROP note;

-- case: a load sets its own table's sequence
-- verdict: SAFE
-- workload
SELECT setval('loaded_id_seq', COALESCE(max(id), 1)) FROM loaded;
SELECT pg_catalog.setval('loaded_id_seq', 1, true);
-- change
DROP TABLE old;

-- case: rows of a table's type are written as strings
-- verdict: UNKNOWN
-- workload
SELECT street FROM unnest('{"(high street,12)"}'::address[]);
-- change
ALTER TABLE address DROP number;

-- case: such a row lacks a new column
-- verdict: UNKNOWN
-- change
ALTER TABLE address ADD city text;

-- case: a row is filled from JSON, by name
-- verdict: SAFE
-- workload
SELECT street FROM json_populate_record(NULL::address, '{"street": "high"}');
SELECT street FROM json_populate_recordset(NULL::address, '[]');
SELECT street FROM jsonb_populate_record(NULL::address, '{"street": "high"}');
SELECT street FROM jsonb_populate_recordset(NULL::address, '[]');
-- change
ALTER TABLE address DROP number;
