-- reordered
SELECT country, name AS who, id + referrer AS mixed, 1 AS one FROM customers WHERE id > 10;
-- inner_join
SELECT c.name, o.placed FROM customers c JOIN orders o ON o.customer = c.id WHERE o.status = 'paid';
-- four_tables
SELECT c.country, p.title, l.quantity * (l.cents - p.cost) - o.shipping AS margin
FROM customers c JOIN orders o ON o.customer = c.id JOIN lines l ON l.order_id = o.id JOIN products p ON p.product = l.product;
-- outer_joins
SELECT o.status, coalesce(r.amount, 0) AS refunded, c.name
FROM orders o LEFT JOIN refunds r ON r.order_id = o.id AND r.reason <> o.status RIGHT JOIN customers c ON c.id = o.customer;
-- full_join
SELECT coalesce(l.order_id, r.order_id) AS id, l.cents, r.amount FROM lines l FULL JOIN refunds r ON r.order_id = l.order_id;
-- self_join
SELECT a.name AS referred, b.country AS referrer_country FROM customers a JOIN customers b ON a.referrer = b.id;
-- cross_join
SELECT c.name, p.title FROM customers c CROSS JOIN products p;
-- using_join
SELECT product, title, quantity FROM lines JOIN products USING (product);
-- aggregates
SELECT product, sum(quantity * cents) AS revenue, count(*) AS sales, count(DISTINCT order_id) AS orders, max(discount) - min(cents) AS spread
FROM lines GROUP BY product HAVING avg(discount) > 1 ORDER BY revenue DESC LIMIT 5;
-- grouped_by_expression
SELECT upper(country) AS place, count(referrer) AS referred FROM customers GROUP BY upper(country), name;
-- aggregate_filter_and_order
SELECT sum(cents) FILTER (WHERE discount > 0) AS discounted, array_agg(product ORDER BY quantity) AS ranked FROM lines;
-- rollup
SELECT category, title, sum(cost) AS total FROM products GROUP BY ROLLUP (category, title);
-- grouping_sets
SELECT sum(cents) AS total, max(discount) AS best, product, order_id FROM lines GROUP BY GROUPING SETS ((order_id), (product), (product, order_id));
-- distinct_rows
SELECT DISTINCT status, customer FROM orders;
-- windows
SELECT id, rank() OVER (PARTITION BY customer ORDER BY placed) AS nth,
  sum(shipping) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS recent,
  lag(status) OVER w AS previous FROM orders WINDOW w AS (PARTITION BY customer ORDER BY id);
-- window_over_aggregate
SELECT product, sum(cents) * 100 / sum(sum(cents)) OVER (PARTITION BY discount) AS share FROM lines GROUP BY product, discount;
-- newest_of_each
SELECT customer, status FROM (SELECT customer, status, row_number() OVER (PARTITION BY customer ORDER BY placed DESC) AS n FROM orders) t WHERE n = 1;
-- union_all
SELECT order_id, cents AS amount, 'sale' AS why FROM lines UNION ALL SELECT order_id, -amount AS amount, reason FROM refunds UNION ALL SELECT id, shipping, status FROM orders;
-- union_distinct
SELECT name FROM customers UNION SELECT title FROM products;
-- except_rows
SELECT id FROM orders EXCEPT SELECT order_id FROM refunds;
-- intersect_rows
SELECT order_id FROM lines INTERSECT SELECT order_id FROM refunds;
-- scalar_subquery
SELECT title, cost - (SELECT min(cents) FROM lines WHERE quantity > 1) AS headroom FROM products;
-- correlated_scalar
SELECT name, (SELECT max(placed) FROM orders o WHERE o.customer = c.id) AS latest FROM customers c;
-- in_filter
SELECT name FROM customers WHERE id IN (SELECT customer FROM orders WHERE status = 'open');
-- in_value
SELECT status, id IN (SELECT order_id FROM refunds) AS refunded FROM orders;
-- exists_filter
SELECT title FROM products p WHERE NOT EXISTS (SELECT 1 FROM lines l WHERE l.product = p.product AND l.cents < p.cost);
-- exists_value
SELECT status, EXISTS (SELECT 1 FROM refunds r WHERE r.order_id = o.id) AS refunded FROM orders o;
-- cte_twice
WITH totals AS (SELECT order_id, sum(cents) AS total, sum(quantity) AS units FROM lines GROUP BY order_id)
SELECT a.total, b.units AS next_units FROM totals a JOIN totals b ON b.order_id = a.order_id + 1;
-- conditions
SELECT CASE WHEN status = 'paid' THEN shipping WHEN customer IN (1, 2, id) THEN 0 END AS charged,
  CASE customer WHEN 1 THEN placed END AS since, CAST(id AS varchar) || status AS label, shipping BETWEEN id AND customer AS odd FROM orders;
-- values_join
SELECT c.name, v.column2 AS region FROM customers c JOIN (VALUES ('fr', 'europe'), ('jp', 'asia')) v ON v.column1 = c.country;
-- cube_then_join
SELECT p.title, t.total, t.best, t.order_id
FROM (SELECT product, order_id, sum(cents) AS total, max(discount) AS best FROM lines GROUP BY CUBE (product, order_id) HAVING min(quantity) > 0) t
JOIN products p ON p.product = t.product;
-- sets_of_expressions
SELECT min(cost) AS least, upper(title) AS loud, category FROM products GROUP BY GROUPING SETS ((upper(title)), (category));
-- distinct_on
SELECT DISTINCT ON (customer) customer, status FROM orders ORDER BY customer;
-- repeated_key
SELECT status, status AS label, sum(shipping) AS total FROM orders GROUP BY 1, 2 HAVING max(id) > 1;
