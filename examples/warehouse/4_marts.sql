-- What the dashboards read.
CREATE SCHEMA marts;

CREATE TABLE marts.daily_revenue (day date, country text, orders bigint, revenue numeric, margin numeric);

INSERT INTO marts.daily_revenue
SELECT ordered_on, country, count(DISTINCT order_id), sum(amount_usd), sum(amount_usd - cost_usd)
FROM core.sales JOIN core.customers USING (customer_id)
GROUP BY ordered_on, country;

CREATE VIEW marts.monthly_revenue AS
SELECT date_trunc('month', day)::date AS month, sum(revenue) AS revenue, sum(margin) AS margin
FROM marts.daily_revenue
GROUP BY 1;

CREATE MATERIALIZED VIEW marts.customer_value AS
WITH spending AS (
  SELECT customer_id, sum(amount_usd) AS spent, max(ordered_on) AS last_order FROM core.sales GROUP BY customer_id
)
SELECT c.customer_id, c.email, s.spent, s.last_order, ntile(4) OVER (ORDER BY s.spent DESC) AS quartile
FROM core.customers AS c JOIN spending AS s USING (customer_id);

-- PostgreSQL 15 logs no tree for CREATE TABLE AS, so there this table has a gap.
CREATE TABLE marts.mailing_list AS
SELECT email, last_order FROM marts.customer_value WHERE quartile = 1;

-- Lineage follows a rename.
ALTER TABLE raw.order_items RENAME COLUMN price_cents TO unit_price_cents;
