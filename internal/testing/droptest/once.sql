-- A migration, which is watched and does not run again.
CREATE INDEX ON shaped (spare_indexed_once);
ALTER TABLE shaped ALTER spare_altered_once SET DEFAULT 1;
CREATE TABLE shaped_once (LIKE spare_pattern);
CREATE VIEW redefined AS SELECT spare_in_earlier_view FROM shaped;
DROP VIEW redefined;
CREATE VIEW redefined AS SELECT 1;
