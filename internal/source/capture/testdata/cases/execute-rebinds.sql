-- Every form of EXECUTE may bind its statement anew
CREATE SCHEMA north; CREATE SCHEMA south;
CREATE TABLE north.crop (kg int); CREATE TABLE south.crop (kg int); CREATE TABLE silo (kg int);
SET search_path = north;
PREPARE pick AS SELECT kg FROM crop;
PREPARE fill AS INSERT INTO public.silo SELECT kg FROM crop;
SET search_path = south;
CREATE TABLE public.picked AS EXECUTE pick;
DO $$ BEGIN EXECUTE 'EXECUTE fill'; END $$;
-- expect: south.crop.kg -> picked.kg
-- expect: south.crop.kg -> silo.kg
