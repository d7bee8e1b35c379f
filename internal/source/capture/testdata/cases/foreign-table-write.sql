-- A write to a foreign table reaches the table that it stands for, under that table's own column names
-- since: 15
-- admin: CREATE EXTENSION IF NOT EXISTS postgres_fdw; DROP SERVER IF EXISTS peer CASCADE; CREATE SERVER peer FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host 'localhost', port '{port}', dbname '{db}'); CREATE USER MAPPING FOR etl SERVER peer OPTIONS (user 'etl', password 'test'); GRANT USAGE ON FOREIGN SERVER peer TO etl
CREATE TABLE outbox (body text, sender text); CREATE TABLE inbox (content text, who text);
INSERT INTO outbox VALUES ('a', 'b');
CREATE FOREIGN TABLE far_inbox (body text OPTIONS (column_name 'content'), who text) SERVER peer OPTIONS (table_name 'inbox');
INSERT INTO far_inbox SELECT body, sender FROM outbox;
-- reaches: outbox.body -> inbox.content
-- reaches: outbox.sender -> inbox.who
-- never: outbox.body -> inbox.who
