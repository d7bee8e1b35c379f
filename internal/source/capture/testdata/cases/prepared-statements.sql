-- A prepared statement runs without a new tree, and is bound anew under another search_path
-- since: 15
CREATE SCHEMA north; CREATE SCHEMA south;
CREATE TABLE north.crop (kg int); CREATE TABLE south.crop (kg int); CREATE TABLE crop (kg int, waste int);
CREATE TABLE silo (kg int); CREATE TABLE heap (kg int);
PREPARE fill AS INSERT INTO public.silo SELECT kg FROM crop;
BEGIN; EXECUTE fill; ROLLBACK;
SET search_path = north;
BEGIN; EXECUTE fill; ROLLBACK;
EXECUTE fill;
SET search_path = south;
EXPLAIN EXECUTE fill;
SET search_path = public;
EXPLAIN EXECUTE fill;
EXECUTE fill;
RESET search_path;
DEALLOCATE fill;
PREPARE fill (int) AS INSERT INTO heap SELECT waste + $1 FROM crop;
PREPARE fill AS INSERT INTO heap SELECT kg FROM crop;
EXECUTE fill (1);
-- errors: 1
-- expect: north.crop.kg -> silo.kg
-- expect: crop.kg -> silo.kg
-- expect: crop.waste -> heap.kg
