-- case: a privilege that is used is revoked
-- verdict: BREAKS
-- schema
CREATE SCHEMA app;
CREATE TABLE app.pay (id int, cents int, secret text);
CREATE TABLE app.trail (id int);
CREATE FUNCTION app.fee(int) RETURNS int LANGUAGE plpgsql STRICT AS 'BEGIN RETURN 1; END';
CREATE FUNCTION app.mark() RETURNS void LANGUAGE plpgsql AS 'BEGIN INSERT INTO app.trail VALUES (1); END';
GRANT USAGE ON SCHEMA app TO reader;
GRANT SELECT, INSERT, DELETE ON app.pay, app.trail TO reader;
-- workload
SET ROLE reader;
INSERT INTO app.pay (id) VALUES (1);
SELECT cents FROM app.pay WHERE id = 1;
SELECT app.fee(1), app.mark();
-- change
REVOKE SELECT ON app.pay FROM reader;

-- case: a privilege that is not used is revoked
-- verdict: SAFE
-- prints: these grants go: DELETE to reader
-- change
REVOKE DELETE ON app.pay FROM reader;

-- case: a grant is narrowed to the columns that are used
-- verdict: SAFE
-- change
REVOKE SELECT ON app.pay FROM reader;
GRANT SELECT (id, cents) ON app.pay TO reader;

-- case: a schema is closed
-- verdict: BREAKS
-- change
REVOKE USAGE ON SCHEMA app FROM reader;

-- case: a function is closed
-- verdict: BREAKS
-- change
REVOKE EXECUTE ON FUNCTION app.fee FROM PUBLIC;

-- case: a routine's caller loses a privilege
-- verdict: BREAKS
-- change
REVOKE INSERT ON app.trail FROM reader;

-- case: a routine runs as its owner from now on
-- verdict: SAFE
-- change
REVOKE INSERT ON app.trail FROM reader;
ALTER FUNCTION app.mark SECURITY DEFINER;

-- case: a new serial column needs its sequence
-- verdict: BREAKS
-- prints: permission denied for sequence pay_n_seq
-- change
ALTER TABLE app.pay ADD n serial;

-- case: a new identity column needs no grant
-- verdict: SAFE
-- change
ALTER TABLE app.pay ADD n int GENERATED ALWAYS AS IDENTITY;

-- case: a new trigger writes where the role may not
-- verdict: BREAKS
-- change
CREATE TABLE app.audit (id int);
CREATE FUNCTION app.audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO app.audit VALUES (NEW.id); RETURN NULL; END';
CREATE TRIGGER audit AFTER INSERT ON app.pay FOR EACH ROW EXECUTE FUNCTION app.audit();

-- case: row security is switched on with no policy
-- verdict: BREAKS
-- change
ALTER TABLE app.pay ENABLE ROW LEVEL SECURITY;

-- case: row security is switched on with a policy
-- verdict: SAFE
-- change
ALTER TABLE app.pay ENABLE ROW LEVEL SECURITY;
CREATE POLICY positive ON app.pay USING (id > 0);

-- case: a view that stands in has no grants
-- verdict: BREAKS
-- change
ALTER TABLE app.pay RENAME TO payment;
CREATE VIEW app.pay AS TABLE app.payment;

-- case: default privileges cover a view that is made again
-- verdict: SAFE
-- schema
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
CREATE TABLE pay (id int, cents int);
CREATE VIEW paid AS SELECT id FROM pay;
-- workload
SET ROLE reader;
SELECT id FROM paid;
-- change
DROP VIEW paid;
CREATE VIEW paid AS SELECT id, cents FROM pay;

-- case: a view begins to check its reader's own privileges
-- verdict: BREAKS
-- change
REVOKE SELECT ON pay FROM reader;
ALTER VIEW paid SET (security_invoker);
