-- From here on, a migration holds only tables and their rows. Views, functions and
-- types are in definitions/.

ALTER TABLE lineage._job ADD COLUMN origin text NOT NULL DEFAULT 'native';
