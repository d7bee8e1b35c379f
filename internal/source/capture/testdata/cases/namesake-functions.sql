-- Functions with one name and one text, in two schemas or for two types, are told apart
-- since: 15
CREATE SCHEMA east; CREATE SCHEMA west;
CREATE TABLE east.field (t int); CREATE TABLE west.field (t int); CREATE TABLE barn (t int); CREATE TABLE loft (t int);
CREATE TABLE pen (ewes int, rams int);
CREATE FUNCTION east.reap() RETURNS void LANGUAGE plpgsql SET search_path = east AS $$ BEGIN INSERT INTO public.barn SELECT t FROM field; END $$;
CREATE FUNCTION west.reap() RETURNS void LANGUAGE plpgsql SET search_path = west AS $$ BEGIN INSERT INTO public.barn SELECT t FROM field; END $$;
CREATE FUNCTION tally(int) RETURNS void LANGUAGE sql AS 'INSERT INTO loft SELECT ewes FROM pen';
CREATE FUNCTION tally(text) RETURNS void LANGUAGE sql AS 'INSERT INTO loft SELECT rams FROM pen';
BEGIN; SELECT east.reap(), west.reap(), tally(1), tally('a'::text); ROLLBACK;
SELECT east.reap(); SELECT tally(1);
-- expect: east.field.t -> barn.t
-- expect: pen.ewes -> loft.t
