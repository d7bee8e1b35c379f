package capturetest

import "regexp"

// Marker matches the literals and comments of MarkedStatements, also in the
// decimal bytes that a tree has them in.
var Marker = regexp.MustCompile(`(?i)s3cret|31337424|115 51 99 114`)

// MarkedStatements put a marker in every place where a statement can hold a
// value. They read a table s (a int).
var MarkedStatements = []string{
	`CREATE TABLE marked (n bigint DEFAULT 31337424, x text CHECK (x <> 's3cret!'), g text GENERATED ALWAYS AS (x || 's3cret') STORED)`,
	`INSERT INTO marked (n, x) VALUES (31337424, 's3cret')`,
	"INSERT /* s3cret /* s3cret */ */ INTO marked (n, x) SELECT a + 31337424, E'\\'s3cret' || $q$s3cret$q$ || U&'s3cret' FROM s -- s3cret",
	`CREATE VIEW marked_view AS SELECT a, 's3cret' AS x FROM s WHERE a <> 31337424`,
	`CREATE TABLE marked_copy AS SELECT a, 's3cret'::text AS x FROM s`,
	`DO $$ DECLARE key text := 's3cret'; BEGIN -- s3cret
		INSERT INTO marked (n, x) SELECT a, 's3cret' || key FROM s;
		EXECUTE format('UPDATE marked SET n = a, x = %L FROM s', key); END $$`,
	`CREATE FUNCTION marking(text) RETURNS void LANGUAGE sql AS $$ INSERT INTO marked (n, x) SELECT a, $1 || 's3cret' FROM s $$`,
	`SELECT marking('s3cret')`,
	`PREPARE marking (text) AS INSERT INTO marked (n, x) SELECT a, $1 FROM s; EXECUTE marking ('s3cret')`,
	`COPY marked (x) FROM PROGRAM 'echo s3cret'`,
	`COPY marked TO PROGRAM 'cat >/dev/null # s3cret'`,
	`COPY (SELECT a, 's3cret' FROM s) TO PROGRAM 'cat >/dev/null # s3cret' (NULL 's3cret')`,
}
