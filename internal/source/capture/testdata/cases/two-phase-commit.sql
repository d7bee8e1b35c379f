-- A prepared transaction counts once it commits
-- since: 15
CREATE TABLE s (a int, b int); CREATE TABLE t (v int);
INSERT INTO s VALUES (1, 2);
BEGIN; INSERT INTO t SELECT a FROM s; PREPARE TRANSACTION '$DIR/yes';
BEGIN; INSERT INTO t SELECT b FROM s; PREPARE TRANSACTION '$DIR/no';
COMMIT PREPARED '$DIR/yes';
ROLLBACK PREPARED '$DIR/no';
-- expect: s.a -> t.v
