-- What its application and a report run. pg_stat_statements records it.
INSERT INTO customers (name, country) VALUES ('Ada', 'uk');
INSERT INTO tickets (customer_id, subject) VALUES (1, 'Cannot log in');
INSERT INTO tickets (customer_id, subject) VALUES (1, 'Wrong invoice');
UPDATE tickets SET subject = 'Invoice is wrong' WHERE id = 2;
SELECT subject FROM tickets WHERE customer_id = 1;
SELECT country, count(*) FROM tickets JOIN customers c ON c.id = customer_id GROUP BY country;
