-- name: carbon_intensity
WITH factor AS (SELECT * FROM (VALUES ('diesel', 3.206), ('heavy', 3.114), ('gas', 2.75), ('methanol', 1.375)) AS f(fuel_type, carbon)),
voyage AS (
  SELECT v.name, v.class, c.fiscal_year, s.fuel_tonnes * f.carbon AS tonnes, r.nautical_miles AS miles, s.passengers, a.country <> b.country AS international,
         coalesce((SELECT sum(g.tonnes) FROM consignment g WHERE g.sailing_id = s.sailing_id), 0) AS cargo, s.passengers * 0.1 + s.vehicles * 1.5 AS people
  FROM sailing s JOIN vessel v ON v.vessel_id = s.vessel_id JOIN factor f ON f.fuel_type = v.fuel_type JOIN route r ON r.route_id = s.route_id
  JOIN port a ON a.port_id = r.from_port_id JOIN port b ON b.port_id = r.to_port_id JOIN calendar c ON c.day = s.actual_departure::date),
yearly AS (
  SELECT name, class, fiscal_year, sum(tonnes) AS tonnes, sum(tonnes * CASE WHEN international THEN 0.5 ELSE 1 END) AS allowances,
         1e6 * sum(tonnes * people / (people + cargo)) / sum(passengers * miles) AS per_passenger_mile,
         1e6 * sum(tonnes * cargo / (people + cargo)) / nullif(sum(cargo * miles), 0) AS per_tonne_mile FROM voyage GROUP BY name, class, fiscal_year)
SELECT y.*, y.tonnes / first_value(y.tonnes) OVER (PARTITION BY y.name ORDER BY y.fiscal_year) AS against_first_year,
       percent_rank() OVER (PARTITION BY y.class, y.fiscal_year ORDER BY y.per_passenger_mile) AS standing FROM yearly y;

-- name: fuel_purchasing
WITH bought AS (
  SELECT b.supplier, b.port_id, v.fuel_type, b.delivered_on, b.tonnes, b.sulphur_percent, b.price_per_tonne * x.euros AS price
  FROM bunkering b JOIN vessel v ON v.vessel_id = b.vessel_id JOIN exchange_rate x ON x.currency = b.currency AND x.valid_on = b.delivered_on),
compared AS (
  SELECT b.*, sum(b.price * b.tonnes) OVER market / sum(b.tonnes) OVER market AS market_price, min(b.price) OVER market AS best_price FROM bought b
  WINDOW market AS (PARTITION BY b.fuel_type ORDER BY b.delivered_on RANGE BETWEEN interval '7 days' PRECEDING AND interval '7 days' FOLLOWING))
SELECT c.supplier, p.name AS port, c.fuel_type, sum(c.tonnes) AS tonnes, sum(c.price * c.tonnes) / sum(c.tonnes) AS price,
       sum((c.price - c.market_price) * c.tonnes) AS premium, sum((c.price - c.best_price) * c.tonnes) AS possible_saving,
       count(c.delivered_on) FILTER (WHERE c.sulphur_percent > 0.1) AS off_specification,
       sum(c.tonnes) / sum(sum(c.tonnes)) OVER (PARTITION BY p.name) AS share_of_port
FROM compared c JOIN port p ON p.port_id = c.port_id GROUP BY c.supplier, p.name, c.fuel_type;

-- name: tank_balance
WITH flow AS (
  SELECT vessel_id, delivered_on AS day, tonnes AS taken, 0 AS burnt, tonnes * price_per_tonne AS cost FROM bunkering
  UNION ALL
  SELECT vessel_id, actual_arrival::date, 0, fuel_tonnes, 0 FROM sailing WHERE status = 'arrived'),
daily AS (SELECT vessel_id, day, sum(taken) AS taken, sum(burnt) AS burnt, sum(cost) AS cost FROM flow GROUP BY vessel_id, day),
running AS (
  SELECT vessel_id, day, taken, burnt, sum(taken - burnt) OVER history AS aboard, sum(cost) OVER history / nullif(sum(taken) OVER history, 0) AS mean_price,
         avg(burnt) OVER (PARTITION BY vessel_id ORDER BY day ROWS 13 PRECEDING) AS daily_burn
  FROM daily WINDOW history AS (PARTITION BY vessel_id ORDER BY day))
SELECT v.name, p.name AS home_port, r.day, r.taken, r.burnt, r.aboard, r.aboard * r.mean_price AS stock_value, r.aboard / nullif(r.daily_burn, 0) AS days_of_cover,
       CASE WHEN r.aboard < 0 THEN 'books are wrong' WHEN r.aboard < 3 * r.daily_burn THEN 'order now' ELSE 'enough' END AS advice
FROM running r JOIN vessel v ON v.vessel_id = r.vessel_id JOIN port p ON p.port_id = v.home_port_id;

-- name: engine_anomalies
WITH baseline AS (
  SELECT vessel_id, engine, width_bucket(load_percent, 0, 100, 10) AS band, avg(exhaust_celsius) AS heat, stddev_samp(exhaust_celsius) AS heat_spread,
         avg(vibration) AS shake, stddev_samp(vibration) AS shake_spread, avg(oil_bar) AS oil
  FROM engine_reading WHERE read_at < current_date - 30 AND rpm > 200 GROUP BY vessel_id, engine, width_bucket(load_percent, 0, 100, 10)),
scored AS (
  SELECT e.vessel_id, e.engine, e.read_at, e.rpm, (e.exhaust_celsius - b.heat) / b.heat_spread AS heat, (e.vibration - b.shake) / b.shake_spread AS shake, e.oil_bar / b.oil AS oil
  FROM engine_reading e JOIN baseline b ON b.vessel_id = e.vessel_id AND b.engine = e.engine AND b.band = width_bucket(e.load_percent, 0, 100, 10)
  WHERE e.read_at >= current_date - 30),
hourly AS (
  SELECT vessel_id, engine, date_trunc('hour', read_at) AS hour, avg(rpm) AS rpm, max(heat) AS heat, max(shake) AS shake, min(oil) AS oil
  FROM scored GROUP BY vessel_id, engine, date_trunc('hour', read_at))
SELECT v.name, h.engine, h.hour, h.rpm, h.heat, h.shake, h.oil, sqrt(h.heat * h.heat + h.shake * h.shake) + 10 * greatest(0.9 - h.oil, 0) AS severity,
       (SELECT min(w.opened_at) FROM work_order w WHERE w.vessel_id = h.vessel_id AND w.component = 'engine' AND w.opened_at > h.hour) - h.hour AS noticed_after
FROM hourly h JOIN vessel v ON v.vessel_id = h.vessel_id WHERE h.heat > 3 OR h.shake > 3 OR h.oil < 0.8;

-- name: time_between_failures
WITH failure AS (
  SELECT w.vessel_id, w.component, w.severity, w.opened_at, w.parts_cost + w.labour_hours * e.hourly_rate AS cost,
         extract(epoch FROM w.closed_at - w.opened_at) / 3600 AS hours_down, lag(w.closed_at) OVER (PARTITION BY w.vessel_id, w.component ORDER BY w.opened_at) AS repaired_at
  FROM work_order w JOIN employee e ON e.employee_id = w.assignee_id WHERE NOT w.is_planned),
worked AS (
  SELECT f.*, u.hours_run, u.miles FROM failure f CROSS JOIN LATERAL (
    SELECT sum(extract(epoch FROM s.actual_arrival - s.actual_departure)) / 3600 AS hours_run, sum(r.nautical_miles) AS miles
    FROM sailing s JOIN route r ON r.route_id = s.route_id WHERE s.vessel_id = f.vessel_id AND s.actual_departure BETWEEN f.repaired_at AND f.opened_at) u)
SELECT v.class, k.component, count(k.opened_at) AS failures, avg(k.hours_run) AS hours_between, avg(k.hours_down) AS hours_to_repair,
       sum(k.hours_run) / sum(k.hours_run + k.hours_down) AS availability, sum(k.cost) / sum(k.miles) AS cost_per_mile,
       regr_slope(k.hours_run, extract(year FROM k.opened_at) - v.built_year) AS ageing, max(k.severity) AS worst
FROM worked k JOIN vessel v ON v.vessel_id = k.vessel_id GROUP BY v.class, k.component;

-- name: repair_backlog
WITH week AS (SELECT day FROM calendar WHERE extract(isodow FROM day) = 1 AND day > current_date - 365),
waiting AS (
  SELECT k.day, w.vessel_id, w.severity, w.labour_hours, w.parts_cost, k.day - w.opened_at::date AS days_open,
         CASE w.severity WHEN 1 THEN 2 WHEN 2 THEN 7 WHEN 3 THEN 30 ELSE 90 END AS days_allowed
  FROM week k JOIN work_order w ON w.opened_at < k.day AND coalesce(w.closed_at, 'infinity') >= k.day),
capacity AS (
  SELECT k.day, e.home_port_id, count(e.employee_id) * 38 AS hours FROM week k
  JOIN employee e ON e.hired_on <= k.day AND (e.left_on IS NULL OR e.left_on > k.day) WHERE e.department = 'engineering' GROUP BY k.day, e.home_port_id)
SELECT w.day, v.name, count(w.severity) AS open_orders, count(w.severity) FILTER (WHERE w.days_open > w.days_allowed) AS overdue, max(w.days_open) AS oldest,
       sum(w.parts_cost) AS committed, sum(w.labour_hours) / max(c.hours) AS weeks_of_work,
       sum(w.labour_hours) - lag(sum(w.labour_hours)) OVER (PARTITION BY v.name ORDER BY w.day) AS growth
FROM waiting w JOIN vessel v ON v.vessel_id = w.vessel_id JOIN capacity c ON c.day = w.day AND c.home_port_id = v.home_port_id GROUP BY w.day, v.name;

-- name: replace_or_keep
SELECT x.name, x.years, x.book_value, x.earned, x.upkeep, x.fuel, (x.earned - x.upkeep - x.fuel) / x.book_value AS yield,
       x.upkeep / avg(x.upkeep) OVER (PARTITION BY x.class) AS upkeep_against_class,
       CASE WHEN x.years > 30 OR x.upkeep > 0.15 * x.book_value THEN 'replace' WHEN x.cancelled > 20 THEN 'refit' ELSE 'keep' END AS verdict
FROM (
  SELECT v.name, v.class, v.book_value, extract(year FROM current_date) - v.built_year AS years, e.fares + coalesce(g.charges, 0) AS earned,
         m.upkeep, f.fuel, (SELECT count(s.sailing_id) FROM sailing s WHERE s.vessel_id = v.vessel_id AND s.delay_cause = 'technical') AS cancelled
  FROM vessel v
  JOIN (SELECT s.vessel_id, sum(t.fare + t.cabin_fee) AS fares FROM sailing s JOIN ticket t ON t.sailing_id = s.sailing_id
        WHERE s.planned_departure > current_date - 365 GROUP BY s.vessel_id) e ON e.vessel_id = v.vessel_id
  LEFT JOIN (SELECT s.vessel_id, sum(c.charge) AS charges FROM sailing s JOIN consignment c ON c.sailing_id = s.sailing_id
             WHERE s.planned_departure > current_date - 365 GROUP BY s.vessel_id) g ON g.vessel_id = v.vessel_id
  JOIN (SELECT vessel_id, sum(parts_cost + 65 * labour_hours) AS upkeep FROM work_order WHERE opened_at > current_date - 365 GROUP BY vessel_id) m ON m.vessel_id = v.vessel_id
  JOIN (SELECT vessel_id, sum(tonnes * price_per_tonne) AS fuel FROM bunkering WHERE delivered_on > current_date - 365 GROUP BY vessel_id) f ON f.vessel_id = v.vessel_id) x;

-- name: rest_hours
WITH duty AS (
  SELECT h.employee_id, h.starts_at, h.duty, extract(epoch FROM h.ends_at - h.starts_at) / 3600 AS hours, s.vessel_id,
         extract(epoch FROM h.starts_at - lag(h.ends_at) OVER (PARTITION BY h.employee_id ORDER BY h.starts_at)) / 3600 AS rested
  FROM shift h JOIN sailing s ON s.sailing_id = h.sailing_id WHERE NOT h.was_absent),
rolling AS (
  SELECT d.*, sum(d.hours) OVER (PARTITION BY d.employee_id ORDER BY d.starts_at RANGE interval '24 hours' PRECEDING) AS in_day,
         sum(d.hours) OVER (PARTITION BY d.employee_id ORDER BY d.starts_at RANGE interval '7 days' PRECEDING) AS in_week FROM duty d)
SELECT e.full_name, e.rank, m.full_name AS manager, v.name AS vessel, count(r.starts_at) FILTER (WHERE r.in_day > 14) AS long_days,
       count(r.starts_at) FILTER (WHERE r.in_week > 72) AS long_weeks, min(r.rested) AS shortest_rest, max(r.in_week) AS longest_week,
       bool_or(r.duty = 'bridge' AND r.rested < 6) AS tired_on_bridge, bool_or(r.starts_at > e.certificate_expires_on) AS uncertified
FROM rolling r JOIN employee e ON e.employee_id = r.employee_id LEFT JOIN employee m ON m.employee_id = e.manager_id JOIN vessel v ON v.vessel_id = r.vessel_id
GROUP BY e.employee_id, m.full_name, v.name HAVING max(r.in_day) > 14 OR max(r.in_week) > 72;

-- name: payroll_by_manager
WITH RECURSIVE reports AS (
  SELECT employee_id AS manager_id, employee_id, 0 AS levels FROM employee
  UNION ALL
  SELECT r.manager_id, e.employee_id, r.levels + 1 FROM reports r JOIN employee e ON e.manager_id = r.employee_id),
pay AS (
  SELECT e.employee_id, c.fiscal_year, e.left_on, e.hired_on, sum(extract(epoch FROM h.ends_at - h.starts_at) / 3600 * e.hourly_rate * CASE WHEN c.is_holiday THEN 2 ELSE 1 END) AS basic,
         sum(h.overtime_hours * e.hourly_rate * 1.5) AS overtime, avg(h.was_absent::int) AS absence
  FROM employee e JOIN shift h ON h.employee_id = e.employee_id JOIN calendar c ON c.day = h.starts_at::date GROUP BY e.employee_id, c.fiscal_year)
SELECT m.full_name, m.department, p.fiscal_year, count(r.employee_id) FILTER (WHERE r.levels = 1) AS direct_reports, count(r.employee_id) AS headcount,
       sum(p.basic + p.overtime) AS payroll, sum(p.overtime) / sum(p.basic) AS overtime_ratio, avg(p.absence) AS absence,
       avg(CASE WHEN extract(year FROM p.left_on) = p.fiscal_year THEN 1.0 ELSE 0.0 END) AS turnover, avg(coalesce(p.left_on, current_date) - p.hired_on) / 365 AS tenure
FROM reports r JOIN employee m ON m.employee_id = r.manager_id JOIN pay p ON p.employee_id = r.employee_id GROUP BY m.employee_id, p.fiscal_year HAVING count(*) > 1;

-- name: masters_league
WITH voyage AS (
  SELECT s.master_id, s.route_id, s.vessel_id, s.fuel_tonnes, extract(epoch FROM s.actual_arrival - s.actual_departure) / 60 - r.planned_minutes AS overrun,
         round(w.wind_knots / 10) AS wind, (SELECT avg(v.score) FROM ticket t JOIN review v ON v.ticket_id = t.ticket_id WHERE t.sailing_id = s.sailing_id) AS score
  FROM sailing s JOIN route r ON r.route_id = s.route_id JOIN weather w ON w.port_id = r.from_port_id AND w.observed_on = s.actual_departure::date),
adjusted AS (
  SELECT master_id, fuel_tonnes - avg(fuel_tonnes) OVER alike AS fuel, overrun - avg(overrun) OVER alike AS minutes, score - avg(score) OVER alike AS score
  FROM voyage WINDOW alike AS (PARTITION BY route_id, vessel_id, wind)),
totals AS (SELECT master_id, count(fuel) AS sailings, avg(fuel) AS fuel, stddev_samp(fuel) AS spread, avg(minutes) AS minutes, avg(score) AS score FROM adjusted GROUP BY master_id)
SELECT e.full_name, p.name AS home_port, t.sailings, t.fuel, t.fuel / (t.spread / sqrt(t.sailings)) AS significance, t.minutes, t.score,
       rank() OVER (ORDER BY t.fuel) + rank() OVER (ORDER BY t.minutes) + rank() OVER (ORDER BY t.score DESC) AS points
FROM totals t JOIN employee e ON e.employee_id = t.master_id JOIN port p ON p.port_id = e.home_port_id WHERE t.sailings >= 50;
