-- name: route_profit_and_loss
WITH fares AS (
  SELECT t.sailing_id, sum(t.fare * x.euros) AS fares, sum(t.cabin_fee * x.euros) AS cabins, count(t.ticket_id) AS tickets
  FROM ticket t JOIN booking b ON b.booking_id = t.booking_id
  JOIN exchange_rate x ON x.currency = b.currency AND x.valid_on = b.booked_at::date
  WHERE b.cancelled_at IS NULL GROUP BY t.sailing_id),
freight AS (SELECT sailing_id, sum(charge + surcharge) AS freight FROM consignment GROUP BY sailing_id),
shops AS (
  SELECT s.sailing_id, sum(s.quantity * (s.unit_price - p.unit_cost) - s.markdown) AS margin
  FROM sale s JOIN product p ON p.product_id = s.product_id GROUP BY s.sailing_id),
wages AS (
  SELECT h.sailing_id, sum(e.hourly_rate * (extract(epoch FROM h.ends_at - h.starts_at) / 3600 + h.overtime_hours / 2)) AS wages
  FROM shift h JOIN employee e ON e.employee_id = h.employee_id WHERE NOT h.was_absent GROUP BY h.sailing_id),
fuel AS (SELECT vessel_id, sum(tonnes * price_per_tonne) / sum(tonnes) AS price FROM bunkering GROUP BY vessel_id)
SELECT r.code, c.fiscal_year, c.fiscal_period, sum(f.tickets) AS tickets, sum(f.fares + f.cabins) AS ticket_revenue,
       sum(g.freight) AS freight_revenue, sum(o.margin) AS shop_margin, sum(w.wages) AS wages, sum(s.fuel_tonnes * u.price) AS fuel_cost,
       sum(coalesce(f.fares + f.cabins, 0) + coalesce(g.freight, 0) + coalesce(o.margin, 0) - w.wages - s.fuel_tonnes * u.price - p.dues_per_call) AS contribution
FROM sailing s JOIN route r ON r.route_id = s.route_id JOIN port p ON p.port_id = r.to_port_id
JOIN calendar c ON c.day = s.planned_departure::date JOIN fuel u ON u.vessel_id = s.vessel_id JOIN wages w ON w.sailing_id = s.sailing_id
LEFT JOIN fares f ON f.sailing_id = s.sailing_id LEFT JOIN freight g ON g.sailing_id = s.sailing_id LEFT JOIN shops o ON o.sailing_id = s.sailing_id
GROUP BY r.code, c.fiscal_year, c.fiscal_period ORDER BY contribution DESC;

-- name: budget_variance
WITH actual AS (
  SELECT s.route_id, c.fiscal_year, c.fiscal_period, count(t.ticket_id) AS passengers, sum(t.fare + t.cabin_fee) AS revenue
  FROM ticket t JOIN sailing s ON s.sailing_id = t.sailing_id JOIN calendar c ON c.day = s.actual_departure::date
  WHERE s.status = 'arrived' GROUP BY s.route_id, c.fiscal_year, c.fiscal_period),
paired AS (
  SELECT coalesce(a.route_id, b.route_id) AS route_id, coalesce(a.fiscal_year, b.fiscal_year) AS fiscal_year,
         coalesce(a.fiscal_period, b.fiscal_period) AS fiscal_period, coalesce(a.passengers, 0) AS passengers, coalesce(a.revenue, 0) AS revenue,
         b.passengers AS planned_passengers, b.ticket_revenue AS planned_revenue
  FROM actual a FULL JOIN budget b ON b.route_id = a.route_id AND b.fiscal_year = a.fiscal_year AND b.fiscal_period = a.fiscal_period)
SELECT r.code, p.fiscal_year, p.fiscal_period, p.revenue, p.planned_revenue,
       (p.passengers - p.planned_passengers) * p.planned_revenue / nullif(p.planned_passengers, 0) AS volume_effect,
       p.revenue - p.passengers * p.planned_revenue / nullif(p.planned_passengers, 0) AS price_effect,
       sum(p.revenue - p.planned_revenue) OVER (PARTITION BY p.route_id, p.fiscal_year ORDER BY p.fiscal_period) AS variance_to_date,
       CASE WHEN p.revenue >= p.planned_revenue THEN 'ahead' WHEN p.revenue >= 0.95 * p.planned_revenue THEN 'near' ELSE 'behind' END AS standing
FROM paired p JOIN route r ON r.route_id = p.route_id;

-- name: booking_curve
WITH sold AS (
  SELECT s.route_id, c.season, v.seats, s.sailing_id, t.fare, s.planned_departure::date - b.booked_at::date AS days_out
  FROM ticket t JOIN booking b ON b.booking_id = t.booking_id JOIN sailing s ON s.sailing_id = t.sailing_id
  JOIN vessel v ON v.vessel_id = s.vessel_id JOIN calendar c ON c.day = s.planned_departure::date
  WHERE b.cancelled_at IS NULL AND t.passenger_type <> 'infant'),
weekly AS (
  SELECT route_id, season, sailing_id, seats, least(days_out / 7, 26) AS weeks_out, count(fare) AS tickets, avg(fare) AS fare
  FROM sold GROUP BY route_id, season, sailing_id, seats, least(days_out / 7, 26)),
curve AS (
  SELECT route_id, season, weeks_out, fare, sum(tickets) OVER (PARTITION BY sailing_id ORDER BY weeks_out DESC) / seats AS filled FROM weekly)
SELECT r.code, k.season, k.weeks_out, avg(k.filled) AS mean_filled, stddev_samp(k.filled) AS spread,
       percentile_cont(0.1) WITHIN GROUP (ORDER BY k.filled) AS slow, percentile_cont(0.9) WITHIN GROUP (ORDER BY k.filled) AS fast,
       avg(k.fare) AS mean_fare, corr(k.fare, k.filled) AS fare_response
FROM curve k JOIN route r ON r.route_id = k.route_id GROUP BY r.code, k.season, k.weeks_out HAVING count(*) >= 20;

-- name: revenue_ledger
WITH entries AS (
  SELECT s.actual_departure::date AS day, s.route_id, 'fares' AS account, t.fare + t.cabin_fee AS amount, t.tax
  FROM ticket t JOIN sailing s ON s.sailing_id = t.sailing_id WHERE t.checked_in_at IS NOT NULL
  UNION ALL
  SELECT f.paid_at::date, s.route_id, CASE WHEN f.is_goodwill THEN 'goodwill' ELSE 'refunds' END, -f.amount, -t.tax * f.amount / t.fare
  FROM refund f JOIN ticket t ON t.ticket_id = f.ticket_id JOIN sailing s ON s.sailing_id = t.sailing_id
  UNION ALL
  SELECT g.invoiced_on, s.route_id, 'freight', g.charge + g.surcharge, 0 FROM consignment g JOIN sailing s ON s.sailing_id = g.sailing_id
  UNION ALL
  SELECT a.sold_at::date, s.route_id, a.outlet, a.quantity * a.unit_price - a.markdown, CASE WHEN p.is_duty_free THEN 0 ELSE a.quantity * a.unit_price / 6 END
  FROM sale a JOIN product p ON p.product_id = a.product_id JOIN sailing s ON s.sailing_id = a.sailing_id)
SELECT c.fiscal_year, r.code, e.account, sum(e.amount) AS amount, sum(e.tax) AS tax,
       sum(e.amount) FILTER (WHERE c.is_holiday) AS on_holidays, min(e.day) AS first_entry, max(e.day) AS last_entry
FROM entries e JOIN calendar c ON c.day = e.day JOIN route r ON r.route_id = e.route_id
GROUP BY ROLLUP (c.fiscal_year, r.code, e.account);

-- name: payment_reconciliation
WITH owed AS (
  SELECT b.booking_id, b.currency, b.channel, b.booked_at, sum(t.fare + t.tax + t.cabin_fee) - b.discount AS owed, b.total
  FROM booking b JOIN ticket t ON t.booking_id = b.booking_id GROUP BY b.booking_id),
paid AS (
  SELECT booking_id, sum(amount) FILTER (WHERE outcome = 'settled') AS paid, sum(fee) AS fees, max(paid_at) AS last_paid_at,
         string_agg(method, ',' ORDER BY paid_at) AS methods FROM payment GROUP BY booking_id),
returned AS (SELECT t.booking_id, sum(f.amount) AS returned FROM refund f JOIN ticket t ON t.ticket_id = f.ticket_id GROUP BY t.booking_id)
SELECT o.booking_id, o.channel, p.methods, o.owed * x.euros AS owed_euros, p.fees * x.euros AS fee_euros,
       (coalesce(p.paid, 0) - coalesce(r.returned, 0) - o.owed) * x.euros AS difference, p.last_paid_at - o.booked_at AS time_to_pay,
       CASE WHEN p.paid IS NULL THEN 'unpaid' WHEN o.total <> o.owed THEN 'header differs' WHEN r.returned > p.paid THEN 'over-refunded'
            WHEN p.paid > o.owed THEN 'overpaid' ELSE 'short' END AS finding
FROM owed o LEFT JOIN paid p ON p.booking_id = o.booking_id LEFT JOIN returned r ON r.booking_id = o.booking_id
JOIN exchange_rate x ON x.currency = o.currency AND x.valid_on = o.booked_at::date
WHERE abs(coalesce(p.paid, 0) - o.owed) > 0.01 OR r.returned > p.paid;

-- name: agent_commission_tree
WITH RECURSIVE family AS (
  SELECT agent_id, agent_id AS head_id, name AS trail, commission_rate AS rate, 0 AS depth FROM agent WHERE parent_agent_id IS NULL
  UNION ALL
  SELECT a.agent_id, f.head_id, f.trail || ' / ' || a.name, least(a.commission_rate, f.rate), f.depth + 1
  FROM agent a JOIN family f ON f.agent_id = a.parent_agent_id),
sold AS (
  SELECT b.agent_id, date_trunc('quarter', b.booked_at) AS quarter, sum((b.total - b.discount) * x.euros) AS net,
         count(b.cancelled_at) AS cancelled, sum(b.party_size) AS travellers
  FROM booking b JOIN exchange_rate x ON x.currency = b.currency AND x.valid_on = b.booked_at::date
  GROUP BY b.agent_id, date_trunc('quarter', b.booked_at))
SELECT h.name AS head_office, f.trail, f.depth, s.quarter, s.net, s.travellers, s.cancelled, round(s.net * f.rate, 2) AS commission,
       s.net / sum(s.net) OVER (PARTITION BY f.head_id, s.quarter) AS share_of_family,
       sum(s.net) OVER (PARTITION BY f.head_id, s.quarter) > h.credit_limit AS over_limit
FROM family f JOIN sold s ON s.agent_id = f.agent_id JOIN agent h ON h.agent_id = f.head_id;

-- name: fare_class_mix
WITH monthly AS (
  SELECT s.route_id, date_trunc('month', s.planned_departure) AS month, sum(t.fare) AS fares,
         sum(CASE WHEN t.fare_class = 'saver' THEN t.fare ELSE 0 END) AS saver, sum(CASE WHEN t.fare_class = 'flex' THEN t.fare ELSE 0 END) AS flex,
         sum(CASE WHEN t.fare_class = 'lounge' THEN t.fare ELSE 0 END) AS lounge, sum(t.cabin_fee) AS cabins,
         sum(t.vehicle_metres) AS metres, count(DISTINCT t.booking_id) AS bookings
  FROM ticket t JOIN sailing s ON s.sailing_id = t.sailing_id GROUP BY s.route_id, date_trunc('month', s.planned_departure))
SELECT o.name || ' - ' || d.name AS crossing, cur.month, cur.saver / cur.fares AS saver_share, cur.flex / cur.fares AS flex_share,
       cur.lounge / cur.fares AS lounge_share, cur.saver / cur.fares - prev.saver / prev.fares AS saver_shift,
       cur.flex / cur.fares - prev.flex / prev.fares AS flex_shift, cur.cabins / cur.bookings AS cabins_per_booking,
       cur.metres / nullif(prev.metres, 0) - 1 AS vehicle_growth, cur.fares / cur.bookings / r.nautical_miles AS yield_per_mile
FROM monthly cur LEFT JOIN monthly prev ON prev.route_id = cur.route_id AND prev.month = cur.month - interval '1 year'
JOIN route r ON r.route_id = cur.route_id JOIN port o ON o.port_id = r.from_port_id JOIN port d ON d.port_id = r.to_port_id;

-- name: deferred_revenue
WITH month_end AS (SELECT fiscal_year, fiscal_period, max(day) AS day FROM calendar GROUP BY fiscal_year, fiscal_period),
open_ticket AS (
  SELECT m.fiscal_year, m.fiscal_period, b.currency, t.fare + t.cabin_fee AS amount, s.planned_departure::date - m.day AS days_ahead,
         (SELECT x.euros FROM exchange_rate x WHERE x.currency = b.currency AND x.valid_on <= m.day ORDER BY x.valid_on DESC LIMIT 1) AS closing_rate,
         (SELECT x.euros FROM exchange_rate x WHERE x.currency = b.currency AND x.valid_on = b.booked_at::date) AS booking_rate
  FROM month_end m JOIN booking b ON b.booked_at < m.day AND (b.cancelled_at IS NULL OR b.cancelled_at > m.day)
  JOIN ticket t ON t.booking_id = b.booking_id JOIN sailing s ON s.sailing_id = t.sailing_id AND s.planned_departure > m.day
  WHERE NOT EXISTS (SELECT 1 FROM refund f WHERE f.ticket_id = t.ticket_id AND f.paid_at <= m.day))
SELECT fiscal_year, fiscal_period, currency, sum(amount * closing_rate) AS deferred,
       sum(amount * closing_rate) FILTER (WHERE days_ahead <= 30) AS within_month,
       sum(amount * closing_rate) FILTER (WHERE days_ahead BETWEEN 31 AND 90) AS within_quarter,
       sum(amount * (closing_rate - booking_rate)) AS revaluation, sum(amount * days_ahead) / sum(amount) AS mean_days_held
FROM open_ticket GROUP BY fiscal_year, fiscal_period, currency;

-- name: card_fraud_signals
WITH attempt AS (
  SELECT p.payment_id, b.customer_id, p.paid_at, p.amount, p.outcome, p.card_country, b.party_size,
         count(p.payment_id) OVER (PARTITION BY b.customer_id ORDER BY p.paid_at RANGE BETWEEN interval '1 hour' PRECEDING AND CURRENT ROW) AS last_hour,
         lag(p.card_country) OVER (PARTITION BY b.customer_id ORDER BY p.paid_at) AS previous_country,
         avg(p.amount) OVER (PARTITION BY b.customer_id ORDER BY p.paid_at ROWS BETWEEN 10 PRECEDING AND 1 PRECEDING) AS usual_amount
  FROM payment p JOIN booking b ON b.booking_id = p.booking_id WHERE p.method IN ('card', 'wallet')),
scored AS (
  SELECT a.payment_id, a.customer_id, a.amount, a.outcome, c.country,
         CASE WHEN a.last_hour > 3 THEN 30 ELSE 0 END + CASE WHEN a.card_country <> c.country THEN 15 ELSE 0 END
         + CASE WHEN a.card_country <> a.previous_country THEN 25 ELSE 0 END + CASE WHEN a.amount / a.party_size > 4 * a.usual_amount THEN 20 ELSE 0 END
         + CASE WHEN a.paid_at::date - c.joined_on < 2 THEN 10 ELSE 0 END AS risk
  FROM attempt a JOIN customer c ON c.customer_id = a.customer_id)
SELECT country, risk / 10 AS band, count(payment_id) AS payments, count(DISTINCT customer_id) AS customers, sum(amount) AS exposure,
       avg(CASE WHEN outcome = 'charged back' THEN 1.0 ELSE 0.0 END) AS chargeback_rate, max(risk) AS worst
FROM scored GROUP BY country, risk / 10;

-- name: subsidy_claim
WITH service AS (
  SELECT s.route_id, c.fiscal_year, count(s.sailing_id) AS timetabled,
         count(s.sailing_id) FILTER (WHERE s.status = 'cancelled' AND s.delay_cause <> 'weather') AS lost,
         count(s.sailing_id) FILTER (WHERE s.actual_arrival > s.planned_arrival + interval '20 minutes') AS late
  FROM sailing s JOIN calendar c ON c.day = s.planned_departure::date GROUP BY s.route_id, c.fiscal_year),
concession AS (
  SELECT s.route_id, c.fiscal_year, count(t.ticket_id) FILTER (WHERE u.is_islander) AS islanders,
         avg(t.fare) FILTER (WHERE NOT u.is_islander) - avg(t.fare) FILTER (WHERE u.is_islander) AS fare_gap
  FROM ticket t JOIN booking b ON b.booking_id = t.booking_id JOIN customer u ON u.customer_id = b.customer_id
  JOIN sailing s ON s.sailing_id = t.sailing_id JOIN calendar c ON c.day = s.planned_departure::date GROUP BY s.route_id, c.fiscal_year)
SELECT p.region, r.code, v.fiscal_year, v.timetabled, 1 - v.lost::numeric / v.timetabled AS reliability, k.islanders * k.fare_gap AS fares_forgone,
       (v.timetabled - v.lost) * r.nautical_miles * 41.5 AS mileage_grant, v.lost * 2500 + greatest(v.late - v.timetabled / 20, 0) * 300 AS penalty
FROM route r JOIN service v ON v.route_id = r.route_id JOIN concession k ON k.route_id = v.route_id AND k.fiscal_year = v.fiscal_year
JOIN port p ON p.port_id = r.to_port_id WHERE r.is_subsidised;
