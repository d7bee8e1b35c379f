-- An UPDATE may move a row to another partition, which fires the triggers of an INSERT
CREATE TABLE sale (day int, cents int) PARTITION BY LIST (day); CREATE TABLE sale_log (cents int);
CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1); CREATE TABLE sale_2 PARTITION OF sale DEFAULT;
CREATE FUNCTION log_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO sale_log VALUES (NEW.cents); RETURN NULL; END $$;
CREATE TRIGGER log_sale AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION log_sale();
INSERT INTO sale VALUES (1, 1);
UPDATE sale SET day = 2;
MERGE INTO sale USING (VALUES (2)) v(day) ON sale.day = v.day WHEN MATCHED THEN UPDATE SET cents = 2;
-- expect: sale.cents -> sale_log.cents
