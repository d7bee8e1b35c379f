-- A temporary table that a loop empties and refills, though only the first round logs the emptying
-- since: 15
CREATE TABLE s1 (v int); CREATE TABLE s2 (v int);
CREATE TABLE deleted1 (v int); CREATE TABLE deleted2 (v int); CREATE TABLE truncated1 (v int); CREATE TABLE truncated2 (v int); CREATE TABLE same (v int);
CREATE TEMP TABLE work (v int);
DO $$ BEGIN FOR i IN 1..2 LOOP
  DELETE FROM work;
  EXECUTE format('INSERT INTO work SELECT v FROM s%s', i);
  DELETE FROM work WHERE v < 0;
  EXECUTE format('INSERT INTO deleted%s SELECT v FROM work', i);
END LOOP; END $$;
DO $$ BEGIN FOR i IN 1..2 LOOP
  TRUNCATE work;
  EXECUTE format('INSERT INTO work SELECT v FROM s%s', i);
  EXECUTE format('INSERT INTO truncated%s SELECT v FROM work', i);
END LOOP; END $$;
DO $$ BEGIN FOR i IN 1..2 LOOP
  TRUNCATE work;
  INSERT INTO work SELECT v FROM s1;
  INSERT INTO same SELECT v FROM work;
END LOOP; END $$;
-- expect: s1.v -> deleted1.v
-- expect: s2.v -> deleted2.v
-- expect: s1.v -> truncated1.v
-- expect: s1.v -> same.v
-- expect: s2.v -> truncated2.v
