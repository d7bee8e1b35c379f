-- A foreign table stands for a table of a captured database (here the same one, over loopback)
-- admin: CREATE EXTENSION IF NOT EXISTS postgres_fdw; DROP SERVER IF EXISTS peer CASCADE; CREATE SERVER peer FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '{port}', dbname '{db}'); CREATE USER MAPPING FOR etl SERVER peer OPTIONS (user 'etl', password 'test'); GRANT USAGE ON FOREIGN SERVER peer TO etl
CREATE TABLE account (iban text);
CREATE FOREIGN TABLE far_account (iban text) SERVER peer OPTIONS (table_name 'account');
CREATE TABLE payee AS SELECT iban FROM far_account;
-- reaches: account.iban -> payee.iban
