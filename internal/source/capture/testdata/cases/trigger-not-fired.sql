-- A trigger that the session has run is not taken to fire for another sort of write
-- since: 15
CREATE TABLE sale (id int, cents int) PARTITION BY RANGE (id); CREATE TABLE sale_all PARTITION OF sale DEFAULT;
CREATE TABLE sale_audit (cents int); CREATE TABLE correction (id int, cents int); INSERT INTO correction VALUES (1, 2);
CREATE FUNCTION audit_sale() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO sale_audit VALUES (NEW.cents); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION audit_sale();
INSERT INTO sale VALUES (1, 1);
MERGE INTO sale USING correction c ON sale.id = c.id WHEN MATCHED THEN UPDATE SET cents = c.cents;
SELECT FROM sale FOR UPDATE;
-- expect: sale.cents -> sale_audit.cents
-- expect: correction.cents -> sale.cents
