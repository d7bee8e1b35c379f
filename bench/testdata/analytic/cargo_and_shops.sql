-- name: haulier_contracts
WITH shipped AS (
  SELECT g.haulier_id, c.fiscal_year, sum(g.metres) AS metres, sum(g.charge) AS charged, sum(g.surcharge) AS surcharges, count(DISTINCT s.route_id) AS routes,
         sum(g.metres) FILTER (WHERE c.season = 'peak') AS peak_metres, avg(CASE WHEN g.gate_in_at > s.planned_departure - interval '45 minutes' THEN 1.0 ELSE 0.0 END) AS late_at_gate
  FROM consignment g JOIN sailing s ON s.sailing_id = g.sailing_id JOIN calendar c ON c.day = s.planned_departure::date GROUP BY g.haulier_id, c.fiscal_year),
settled AS (
  SELECT h.name, h.country, p.*, p.metres / h.promised_metres AS fulfilment, p.charged - p.metres * h.contract_rate AS billing_error,
         greatest(h.promised_metres - p.metres, 0) * h.contract_rate * 0.25 AS shortfall_fee
  FROM shipped p JOIN haulier h ON h.haulier_id = p.haulier_id)
SELECT name, country, fiscal_year, metres, routes, fulfilment, billing_error, shortfall_fee, peak_metres / metres AS peak_share, late_at_gate,
       CASE WHEN fulfilment > 1.2 THEN charged * 0.04 WHEN fulfilment > 1 THEN charged * 0.02 ELSE 0 END AS rebate,
       (charged + surcharges) / lag(charged + surcharges) OVER (PARTITION BY haulier_id ORDER BY fiscal_year) - 1 AS growth
FROM settled;

-- name: aged_receivables
WITH invoice AS (
  SELECT g.haulier_id, g.invoiced_on, g.settled_on, sum(g.charge + g.surcharge) AS amount, g.invoiced_on + h.payment_days AS due_on
  FROM consignment g JOIN haulier h ON h.haulier_id = g.haulier_id GROUP BY g.haulier_id, g.invoiced_on, g.settled_on, h.payment_days),
habit AS (SELECT haulier_id, sum(amount * (settled_on - due_on)) / sum(amount) AS days_late, max(settled_on) AS last_paid_on FROM invoice WHERE settled_on IS NOT NULL GROUP BY haulier_id),
aged AS (
  SELECT haulier_id, sum(amount) AS owed, sum(CASE WHEN due_on >= current_date THEN amount ELSE 0 END) AS not_due,
         sum(CASE WHEN current_date - due_on BETWEEN 1 AND 30 THEN amount ELSE 0 END) AS one_month,
         sum(CASE WHEN current_date - due_on BETWEEN 31 AND 90 THEN amount ELSE 0 END) AS three_months,
         sum(CASE WHEN current_date - due_on > 90 THEN amount ELSE 0 END) AS older FROM invoice WHERE settled_on IS NULL GROUP BY haulier_id)
SELECT h.name, a.owed, a.not_due, a.one_month, a.three_months, a.older, b.days_late, b.last_paid_on,
       0.01 * a.one_month + 0.1 * a.three_months + 0.6 * a.older AS provision, sum(a.owed) OVER (ORDER BY a.owed DESC) / sum(a.owed) OVER () AS concentration
FROM aged a JOIN haulier h ON h.haulier_id = a.haulier_id LEFT JOIN habit b ON b.haulier_id = a.haulier_id;

-- name: dangerous_goods
WITH hazard AS (SELECT sailing_id, consignment_id, haulier_id, hazard_class, tonnes, goods FROM consignment WHERE hazard_class IS NOT NULL),
clash AS (
  SELECT a.sailing_id, count(b.consignment_id) AS pairs, string_agg(a.goods || ' with ' || b.goods, '; ') AS detail
  FROM hazard a JOIN hazard b ON b.sailing_id = a.sailing_id AND b.consignment_id > a.consignment_id
  WHERE (a.hazard_class, b.hazard_class) IN ((1, 3), (3, 5), (4, 8), (2, 3)) GROUP BY a.sailing_id),
aboard AS (
  SELECT z.sailing_id, sum(z.tonnes) AS tonnes, min(z.hazard_class) AS worst_class, string_agg(DISTINCT h.name, ', ') AS hauliers
  FROM hazard z JOIN haulier h ON h.haulier_id = z.haulier_id GROUP BY z.sailing_id)
SELECT s.planned_departure, r.code, v.name, m.full_name AS master, a.tonnes, a.worst_class, a.hauliers, coalesce(c.pairs, 0) AS clashes, c.detail,
       s.passengers - CASE WHEN a.worst_class <= 2 THEN 25 ELSE v.lane_metres / 3 END AS passengers_over_limit
FROM aboard a JOIN sailing s ON s.sailing_id = a.sailing_id JOIN route r ON r.route_id = s.route_id JOIN vessel v ON v.vessel_id = s.vessel_id
JOIN employee m ON m.employee_id = s.master_id LEFT JOIN clash c ON c.sailing_id = a.sailing_id;

-- name: trade_imbalance
WITH flow AS (
  SELECT a.country AS origin, b.country AS destination, g.goods, date_trunc('quarter', s.actual_departure) AS quarter,
         sum(g.tonnes) AS tonnes, sum(g.metres) AS metres, sum(g.charge) AS charges
  FROM consignment g JOIN sailing s ON s.sailing_id = g.sailing_id JOIN route r ON r.route_id = s.route_id
  JOIN port a ON a.port_id = r.from_port_id JOIN port b ON b.port_id = r.to_port_id WHERE a.country <> b.country
  GROUP BY a.country, b.country, g.goods, date_trunc('quarter', s.actual_departure)),
lane AS (
  SELECT origin, destination, quarter, sum(tonnes) AS tonnes, sum(metres) AS metres, sum(charges) / sum(metres) AS rate,
         (array_agg(goods ORDER BY tonnes DESC))[1] AS main_goods, sum(metres) FILTER (WHERE goods = 'empty') AS empty_metres FROM flow GROUP BY origin, destination, quarter)
SELECT o.origin, o.destination, o.quarter, o.main_goods AS exports, i.main_goods AS imports, o.tonnes - i.tonnes AS net_tonnes, o.rate / i.rate AS rate_ratio,
       abs(o.metres - i.metres) / (o.metres + i.metres) AS imbalance, (coalesce(o.empty_metres, 0) + coalesce(i.empty_metres, 0)) * least(o.rate, i.rate) AS empty_running
FROM lane o JOIN lane i ON i.origin = o.destination AND i.destination = o.origin AND i.quarter = o.quarter WHERE o.origin < o.destination;

-- name: bought_together
WITH line AS (SELECT receipt_id, product_id, sum(quantity * unit_price - markdown) AS amount FROM sale WHERE sold_at > current_date - 180 GROUP BY receipt_id, product_id),
single AS (SELECT product_id, count(receipt_id) AS receipts FROM line GROUP BY product_id),
together AS (
  SELECT a.product_id AS first_id, b.product_id AS second_id, count(a.receipt_id) AS receipts, avg(a.amount + b.amount) AS amount
  FROM line a JOIN line b ON b.receipt_id = a.receipt_id AND b.product_id > a.product_id GROUP BY a.product_id, b.product_id HAVING count(*) >= 25),
everything AS (SELECT count(DISTINCT receipt_id) AS receipts FROM line)
SELECT p.name AS first_product, q.name AS second_product, p.category <> q.category AS across_categories, t.receipts::numeric / e.receipts AS support,
       t.receipts::numeric / least(a.receipts, b.receipts) AS confidence, t.receipts::numeric * e.receipts / (a.receipts * b.receipts) AS lift,
       t.amount - p.unit_cost - q.unit_cost AS margin, round((p.list_price + q.list_price) * 0.9, 1) AS bundle_price
FROM together t CROSS JOIN everything e JOIN single a ON a.product_id = t.first_id JOIN single b ON b.product_id = t.second_id
JOIN product p ON p.product_id = t.first_id JOIN product q ON q.product_id = t.second_id ORDER BY lift DESC LIMIT 100;

-- name: shrinkage
WITH counted AS (
  SELECT vessel_id, product_id, counted_on, on_hand, delivered, wasted, lag(on_hand) OVER shelf AS opening, lag(counted_on) OVER shelf AS opened_on
  FROM stock_count WINDOW shelf AS (PARTITION BY vessel_id, product_id ORDER BY counted_on)),
balanced AS (
  SELECT c.vessel_id, c.product_id, c.counted_on, c.wasted, c.on_hand, coalesce(sum(a.quantity), 0) AS sold,
         c.opening + c.delivered - c.wasted - coalesce(sum(a.quantity), 0) - c.on_hand AS missing
  FROM counted c LEFT JOIN (sale a JOIN sailing s ON s.sailing_id = a.sailing_id)
    ON s.vessel_id = c.vessel_id AND a.product_id = c.product_id AND a.sold_at::date > c.opened_on AND a.sold_at::date <= c.counted_on
  WHERE c.opening IS NOT NULL GROUP BY c.vessel_id, c.product_id, c.counted_on, c.wasted, c.on_hand, c.opening, c.delivered)
SELECT v.name, p.category, sum(b.missing * p.unit_cost) AS lost, sum(b.wasted * p.unit_cost) AS wasted, sum(b.missing)::numeric / nullif(sum(b.sold), 0) AS lost_per_sold,
       sum(b.sold * p.unit_cost) / avg(b.on_hand * p.unit_cost) AS turns, max(b.counted_on) AS last_count,
       sum(b.missing * p.unit_cost) / avg(sum(b.missing * p.unit_cost)) OVER (PARTITION BY p.category) AS against_fleet
FROM balanced b JOIN vessel v ON v.vessel_id = b.vessel_id JOIN product p ON p.product_id = b.product_id GROUP BY v.name, p.category;

-- name: restocking
WITH carried AS (SELECT vessel_id, sum(passengers) AS passengers FROM sailing WHERE actual_departure > current_date - 56 GROUP BY vessel_id),
appetite AS (
  SELECT s.vessel_id, a.product_id, sum(a.quantity)::numeric / max(c.passengers) AS per_passenger, stddev_samp(a.quantity) AS spread
  FROM sale a JOIN sailing s ON s.sailing_id = a.sailing_id JOIN carried c ON c.vessel_id = s.vessel_id WHERE a.sold_at > current_date - 56 GROUP BY s.vessel_id, a.product_id),
booked AS (
  SELECT s.vessel_id, count(t.ticket_id) * 1.15 AS passengers FROM sailing s JOIN ticket t ON t.sailing_id = s.sailing_id
  WHERE s.planned_departure BETWEEN current_date AND current_date + 7 GROUP BY s.vessel_id),
shelf AS (SELECT DISTINCT ON (vessel_id, product_id) vessel_id, product_id, on_hand, counted_on FROM stock_count ORDER BY vessel_id, product_id, counted_on DESC),
need AS (
  SELECT a.vessel_id, p.supplier, p.name, p.unit_cost, h.on_hand, h.counted_on,
         ceil(a.per_passenger * b.passengers * least(p.shelf_days, 7) / 7 + 1.65 * a.spread - h.on_hand) AS units
  FROM appetite a JOIN booked b ON b.vessel_id = a.vessel_id JOIN shelf h ON h.vessel_id = a.vessel_id AND h.product_id = a.product_id JOIN product p ON p.product_id = a.product_id)
SELECT n.supplier, o.name AS deliver_to, v.name AS vessel, n.name AS product, n.on_hand, n.counted_on, n.units, n.units * n.unit_cost AS cost,
       sum(n.units * n.unit_cost) OVER (PARTITION BY n.supplier, o.port_id) AS order_total
FROM need n JOIN vessel v ON v.vessel_id = n.vessel_id JOIN port o ON o.port_id = v.home_port_id WHERE n.units > 0;

-- name: price_elasticity
WITH weekly AS (
  SELECT a.product_id, date_trunc('week', a.sold_at) AS week, sum(a.quantity) AS units, sum(a.quantity * a.unit_price - a.markdown) / sum(a.quantity) AS price
  FROM sale a GROUP BY a.product_id, date_trunc('week', a.sold_at)),
traffic AS (SELECT date_trunc('week', actual_departure) AS week, sum(passengers) AS passengers FROM sailing GROUP BY date_trunc('week', actual_departure)),
fitted AS (
  SELECT w.product_id, regr_slope(ln(w.units / t.passengers::numeric), ln(w.price)) AS elasticity, regr_r2(ln(w.units / t.passengers::numeric), ln(w.price)) AS fit,
         avg(w.units) AS units, min(w.price) AS lowest, max(w.price) AS highest
  FROM weekly w JOIN traffic t ON t.week = w.week WHERE w.price > 0 GROUP BY w.product_id HAVING count(*) >= 26),
priced AS (
  SELECT p.name, p.category, p.list_price, p.unit_cost, f.elasticity, f.fit, f.units,
         CASE WHEN f.elasticity < -1 THEN greatest(f.lowest, least(f.highest, p.unit_cost * f.elasticity / (1 + f.elasticity))) ELSE f.highest END AS best_price
  FROM fitted f JOIN product p ON p.product_id = f.product_id)
SELECT name, category, list_price, elasticity, fit, best_price,
       52 * units * (power(best_price / list_price, elasticity) * (best_price - unit_cost) - (list_price - unit_cost)) AS yearly_gain
FROM priced WHERE fit > 0.3;

-- name: spend_through_the_crossing
WITH placed AS (
  SELECT s.route_id, s.sailing_id, s.passengers, a.outlet, a.receipt_id, p.category, a.quantity * a.unit_price - a.markdown AS amount, a.quantity * p.unit_cost AS cost, c.tier,
         width_bucket(extract(epoch FROM a.sold_at - s.actual_departure), 0, extract(epoch FROM s.actual_arrival - s.actual_departure), 6) AS sixth
  FROM sale a JOIN sailing s ON s.sailing_id = a.sailing_id JOIN product p ON p.product_id = a.product_id LEFT JOIN customer c ON c.customer_id = a.customer_id),
per_sailing AS (
  SELECT route_id, sailing_id, outlet, sixth, sum(amount) / max(passengers) AS per_head, count(DISTINCT receipt_id) AS receipts, sum(amount - cost) AS margin,
         sum(amount) FILTER (WHERE category = 'drinks') / sum(amount) AS drinks, sum(amount) FILTER (WHERE tier IS NOT NULL) / sum(amount) AS members
  FROM placed GROUP BY route_id, sailing_id, outlet, sixth),
staffed AS (
  SELECT h.sailing_id, h.duty, sum(e.hourly_rate) AS hourly_cost FROM shift h JOIN employee e ON e.employee_id = h.employee_id GROUP BY h.sailing_id, h.duty)
SELECT r.code, x.outlet, x.sixth, avg(x.per_head) AS per_head, max(x.receipts) AS busiest, avg(x.drinks) AS drinks, avg(x.members) AS members,
       avg(x.margin - f.hourly_cost * r.planned_minutes / 360) AS profit
FROM per_sailing x JOIN route r ON r.route_id = x.route_id JOIN staffed f ON f.sailing_id = x.sailing_id AND f.duty = x.outlet GROUP BY r.code, x.outlet, x.sixth;

-- name: range_review
WITH sold AS (
  SELECT a.product_id, sum(a.quantity * (a.unit_price - p.unit_cost) - a.markdown) AS margin, sum(a.markdown) / sum(a.quantity * a.unit_price) AS marked_down,
         max(a.sold_at) AS last_sold_at, count(DISTINCT a.sailing_id) AS sailings FROM sale a JOIN product p ON p.product_id = a.product_id GROUP BY a.product_id),
steady AS (
  SELECT m.product_id, stddev_pop(m.units) / avg(m.units) AS variation
  FROM (SELECT product_id, date_trunc('month', sold_at) AS month, sum(quantity) AS units FROM sale GROUP BY product_id, date_trunc('month', sold_at)) m GROUP BY m.product_id),
loved AS (
  SELECT a.product_id FROM sale a JOIN customer c ON c.customer_id = a.customer_id WHERE c.tier = 'gold'
  INTERSECT
  SELECT a.product_id FROM sale a JOIN customer c ON c.customer_id = a.customer_id WHERE c.is_islander),
graded AS (
  SELECT p.product_id, p.name, p.category, p.supplier, s.margin, s.marked_down, s.last_sold_at, s.sailings, y.variation,
         sum(s.margin) OVER (PARTITION BY p.category ORDER BY s.margin DESC) / sum(s.margin) OVER (PARTITION BY p.category) AS running_share
  FROM product p JOIN sold s ON s.product_id = p.product_id JOIN steady y ON y.product_id = p.product_id)
SELECT g.name, g.category, g.supplier, g.margin / g.sailings AS margin_per_sailing, g.marked_down, g.last_sold_at,
       CASE WHEN g.running_share <= 0.8 THEN 'A' WHEN g.running_share <= 0.95 THEN 'B' ELSE 'C' END
       || CASE WHEN g.variation < 0.25 THEN 'X' WHEN g.variation < 0.6 THEN 'Y' ELSE 'Z' END AS grade, l.product_id IS NOT NULL AS keep_for_regulars
FROM graded g LEFT JOIN loved l ON l.product_id = g.product_id;
