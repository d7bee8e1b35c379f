CREATE TABLE customers (id bigint, name varchar, country varchar, referrer bigint);
CREATE TABLE orders (id bigint, customer bigint, placed date, status varchar, shipping bigint);
CREATE TABLE lines (order_id bigint, product bigint, quantity bigint, cents bigint, discount bigint);
CREATE TABLE products (product bigint, title varchar, category varchar, cost bigint);
CREATE TABLE refunds (order_id bigint, amount bigint, reason varchar);
