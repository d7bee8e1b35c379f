-- One procedure takes several loads through a work table, and only the first logs its TRUNCATE
-- since: 15
CREATE TABLE crew (ssn text); CREATE TABLE goods (title text); CREATE TABLE tray (v text);
CREATE TABLE wages (v text); CREATE TABLE window_display (v text);
CREATE PROCEDURE move(source text, target text) LANGUAGE plpgsql AS $$ BEGIN
  TRUNCATE tray;
  EXECUTE format('INSERT INTO tray SELECT * FROM %I', source);
  EXECUTE format('INSERT INTO %I SELECT v FROM tray', target);
END $$;
BEGIN; CALL move('crew', 'wages'); CALL move('goods', 'window_display'); COMMIT;
-- reaches: crew.ssn -> wages.v
-- reaches: goods.title -> window_display.v
-- never: goods.title -> wages.v
-- never: crew.ssn -> window_display.v
