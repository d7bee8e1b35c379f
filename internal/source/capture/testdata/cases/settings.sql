-- A column's value passes through a setting or a sequence, and a client's value is no source
-- since: 15
CREATE TABLE account (id int, region text); INSERT INTO account VALUES (1, 'north');
CREATE TABLE sale (n serial, region text DEFAULT current_setting('app.region'), who text); CREATE TABLE later (region text, ticket bigint);
CREATE SEQUENCE tickets;
CREATE FUNCTION remember(name text, v text) RETURNS text LANGUAGE sql AS 'SELECT set_config(name, v, false)';
SELECT remember('App.Region', region), remember('app.user', 'me') FROM account;
INSERT INTO sale (who) VALUES (current_setting('app.user'));
SET app.region = 'south';
SELECT setval('tickets', max(id)) FROM account;
INSERT INTO later VALUES (current_setting('app.region'), nextval('tickets'));
-- expect: account.region -> sale.region
-- expect: account.id -> later.ticket
