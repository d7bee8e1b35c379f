-- A generated column has the sources of its inputs
-- since: 15
CREATE TABLE plank (len int, wide int);
CREATE TABLE board (l int, w int, area int GENERATED ALWAYS AS (l * w) STORED);
INSERT INTO board (l, w) SELECT len, wide FROM plank;
-- expect: plank.len -> board.l
-- expect: plank.wide -> board.w
-- expect: plank.len -> board.area
-- expect: plank.wide -> board.area
-- reaches: board.l -> board.area
