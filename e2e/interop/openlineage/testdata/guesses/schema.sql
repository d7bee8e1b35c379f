CREATE TABLE orders (id int PRIMARY KEY, customer_id int, cents int, tax int, status text, tags text[]);
CREATE TABLE customers (id int, name text, email text, region text);
CREATE TABLE refunds (id int, order_id int, amount int);
CREATE TABLE report (label text, total bigint, other bigint);
