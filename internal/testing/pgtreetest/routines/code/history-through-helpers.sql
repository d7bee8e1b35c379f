-- A trigger hands its row to a procedure, and another replaces a value through a function of the row
CREATE TABLE crate (id int, weight int, fee int); CREATE TABLE crate_log (id int, fee int);
CREATE TABLE postage (weight int, fee int); CREATE TABLE drop_off (id int, weight int, guess int);
INSERT INTO drop_off VALUES (1, 2, 3);
CREATE FUNCTION with_fee(p crate) RETURNS crate LANGUAGE plpgsql AS $$ BEGIN
  SELECT fee INTO p.fee FROM postage WHERE weight = p.weight; RETURN p;
END $$;
CREATE PROCEDURE log_crate(p crate) LANGUAGE sql AS 'INSERT INTO crate_log VALUES (p.id, p.fee)';
CREATE FUNCTION on_crate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF TG_WHEN = 'BEFORE' THEN RETURN with_fee(NEW); END IF;
  CALL log_crate(NEW); RETURN NULL;
END $$;
CREATE TRIGGER set_fee BEFORE INSERT ON crate FOR EACH ROW EXECUTE FUNCTION on_crate();
CREATE TRIGGER keep AFTER INSERT ON crate FOR EACH ROW EXECUTE FUNCTION on_crate();
INSERT INTO crate SELECT * FROM drop_off;
-- expect: drop_off.id -> crate.id
-- expect: drop_off.weight -> crate.weight
-- expect: postage.fee -> crate.fee
-- expect: crate.id -> crate_log.id
-- expect: crate.fee -> crate_log.fee
