-- name: punctuality
WITH timed AS (
  SELECT s.route_id, s.delay_cause, s.passengers, c.season, extract(hour FROM s.planned_departure) AS hour,
         extract(epoch FROM s.actual_departure - s.planned_departure) / 60 AS late_out, extract(epoch FROM s.actual_arrival - s.planned_arrival) / 60 AS late_in
  FROM sailing s JOIN calendar c ON c.day = s.planned_departure::date WHERE s.status = 'arrived'),
banded AS (SELECT t.*, CASE WHEN t.hour < 6 THEN 'night' WHEN t.hour < 12 THEN 'morning' WHEN t.hour < 18 THEN 'afternoon' ELSE 'evening' END AS band FROM timed t)
SELECT o.name AS origin, d.name AS destination, b.season, b.band, avg(CASE WHEN b.late_in <= 10 THEN 1.0 ELSE 0.0 END) AS on_time,
       percentile_cont(0.5) WITHIN GROUP (ORDER BY b.late_in) AS median_late, percentile_cont(0.95) WITHIN GROUP (ORDER BY b.late_in) AS worst_late,
       avg(b.late_out - b.late_in) / max(r.planned_minutes) AS made_up_at_sea, sum(greatest(b.late_in, 0) * b.passengers) / 60 AS passenger_hours_lost,
       mode() WITHIN GROUP (ORDER BY b.delay_cause) AS usual_cause
FROM banded b JOIN route r ON r.route_id = b.route_id JOIN port o ON o.port_id = r.from_port_id JOIN port d ON d.port_id = r.to_port_id
GROUP BY o.name, d.name, CUBE (b.season, b.band);

-- name: knock_on_delays
WITH legs AS (
  SELECT s.sailing_id, s.vessel_id, s.planned_departure, s.delay_cause, s.passengers, s.actual_departure - s.planned_departure AS delay,
         lag(s.actual_arrival - s.planned_arrival) OVER rota AS inherited, s.planned_departure - lag(s.planned_arrival) OVER rota AS slack
  FROM sailing s WHERE s.status = 'arrived' WINDOW rota AS (PARTITION BY s.vessel_id ORDER BY s.planned_departure)),
runs AS (
  SELECT l.*, sum(CASE WHEN l.inherited > l.slack - interval '25 minutes' THEN 0 ELSE 1 END) OVER (PARTITION BY l.vessel_id ORDER BY l.planned_departure) AS run
  FROM legs l),
episodes AS (
  SELECT vessel_id, run, min(planned_departure) AS began, count(sailing_id) AS sailings, sum(delay) AS delay, sum(passengers) AS passengers,
         (array_agg(delay_cause ORDER BY planned_departure))[1] AS first_cause, min(slack) AS tightest FROM runs GROUP BY vessel_id, run HAVING count(*) > 1)
SELECT v.name, e.first_cause, count(e.run) AS episodes, avg(e.sailings) AS mean_length, sum(e.delay) AS delay, sum(e.passengers) AS passengers,
       min(e.tightest) AS tightest_turn, max(e.began) AS latest
FROM episodes e JOIN vessel v ON v.vessel_id = e.vessel_id GROUP BY v.name, e.first_cause;

-- name: weather_limits
WITH exposed AS (
  SELECT v.class, s.status, s.fuel_tonnes / r.nautical_miles AS burn, r.nautical_miles * 3600 / extract(epoch FROM s.actual_arrival - s.actual_departure) AS knots,
         greatest(a.wind_knots, b.wind_knots) AS wind, greatest(a.wave_metres, b.wave_metres) AS waves, least(a.visibility_km, b.visibility_km) AS visibility
  FROM sailing s JOIN route r ON r.route_id = s.route_id JOIN vessel v ON v.vessel_id = s.vessel_id
  JOIN weather a ON a.port_id = r.from_port_id AND a.observed_on = s.planned_departure::date
  JOIN weather b ON b.port_id = r.to_port_id AND b.observed_on = s.planned_arrival::date),
calm AS (SELECT class, avg(burn) AS burn, avg(knots) AS knots FROM exposed WHERE wind < 10 GROUP BY class)
SELECT e.class, f.label, avg(e.wind) AS wind, max(e.waves) AS highest_waves, avg(CASE WHEN e.status = 'cancelled' THEN 1.0 ELSE 0.0 END) AS cancelled,
       avg(e.burn / c.burn) - 1 AS extra_fuel, avg(c.knots - e.knots) AS knots_lost, count(e.status) FILTER (WHERE e.visibility < 1) AS in_fog
FROM exposed e JOIN calm c ON c.class = e.class
JOIN (VALUES ('light', 0, 11), ('fresh', 11, 22), ('strong', 22, 34), ('gale', 34, 200)) AS f(label, low, high) ON e.wind >= f.low AND e.wind < f.high
GROUP BY e.class, f.label;

-- name: berth_congestion
WITH movement AS (
  SELECT r.to_port_id AS port_id, s.actual_arrival AS moved_at, 1 AS change, s.passengers, s.vehicles FROM sailing s JOIN route r ON r.route_id = s.route_id
  UNION ALL
  SELECT r.from_port_id, s.actual_departure, -1, s.passengers, s.vehicles FROM sailing s JOIN route r ON r.route_id = s.route_id),
occupancy AS (
  SELECT port_id, moved_at, passengers, vehicles, sum(change) OVER (PARTITION BY port_id ORDER BY moved_at) AS alongside,
         extract(epoch FROM lead(moved_at) OVER (PARTITION BY port_id ORDER BY moved_at) - moved_at) / 3600 AS hours
  FROM movement WHERE moved_at IS NOT NULL)
SELECT p.name, p.country, date_trunc('week', o.moved_at) AS week, max(o.alongside) AS peak, sum(o.alongside * o.hours) / (168 * p.berth_count) AS utilisation,
       sum(o.hours) FILTER (WHERE o.alongside >= p.berth_count) AS hours_full, sum(o.passengers) AS passengers, sum(o.vehicles) AS vehicles,
       count(o.moved_at) / 2 * p.dues_per_call AS dues
FROM occupancy o JOIN port p ON p.port_id = o.port_id GROUP BY p.port_id, date_trunc('week', o.moved_at);

-- name: network_reach
WITH RECURSIVE leg AS (
  SELECT r.from_port_id, r.to_port_id, r.code, r.planned_minutes, r.nautical_miles, avg(t.fare) AS fare
  FROM route r JOIN sailing s ON s.route_id = r.route_id JOIN ticket t ON t.sailing_id = s.sailing_id WHERE t.passenger_type = 'adult' GROUP BY r.route_id),
journey AS (
  SELECT from_port_id, to_port_id, code AS codes, planned_minutes AS minutes, nautical_miles AS miles, fare, 1 AS legs FROM leg
  UNION ALL
  SELECT j.from_port_id, l.to_port_id, j.codes || '+' || l.code, j.minutes + 45 + l.planned_minutes, j.miles + l.nautical_miles, j.fare + l.fare, j.legs + 1
  FROM journey j JOIN leg l ON l.from_port_id = j.to_port_id WHERE j.legs < 4 AND l.to_port_id <> j.from_port_id),
ranked AS (SELECT j.*, row_number() OVER (PARTITION BY j.from_port_id, j.to_port_id ORDER BY j.minutes) AS place FROM journey j)
SELECT a.name AS origin, b.name AS destination, k.codes, k.legs, k.minutes, k.fare,
       k.miles / (60 * sqrt(power(a.latitude - b.latitude, 2) + power((a.longitude - b.longitude) * cos(radians(a.latitude)), 2))) AS detour
FROM ranked k JOIN port a ON a.port_id = k.from_port_id JOIN port b ON b.port_id = k.to_port_id WHERE k.place = 1;

-- name: deck_utilisation
WITH cars AS (SELECT sailing_id, sum(vehicle_metres) AS metres, sum(fare) FILTER (WHERE vehicle_metres > 0) AS fares, count(ticket_id) FILTER (WHERE cabin_fee > 0) AS cabins FROM ticket GROUP BY sailing_id),
lorries AS (SELECT sailing_id, sum(metres) AS metres, sum(charge) AS charges FROM consignment GROUP BY sailing_id),
loaded AS (
  SELECT s.route_id, v.name, to_char(s.planned_departure, 'Dy') AS weekday, s.passengers::numeric / v.seats AS seats, c.cabins::numeric / nullif(v.cabins, 0) AS cabins,
         (coalesce(c.metres, 0) + coalesce(l.metres, 0)) / v.lane_metres AS deck, c.fares / nullif(c.metres, 0) AS car_yield, l.charges / nullif(l.metres, 0) AS lorry_yield
  FROM sailing s JOIN vessel v ON v.vessel_id = s.vessel_id LEFT JOIN cars c ON c.sailing_id = s.sailing_id LEFT JOIN lorries l ON l.sailing_id = s.sailing_id)
SELECT r.code, d.name, d.weekday, avg(d.seats) AS seats, avg(d.cabins) AS cabins, avg(d.deck) AS deck,
       count(d.deck) FILTER (WHERE d.deck > 0.97) AS sold_out, avg(d.car_yield - d.lorry_yield) FILTER (WHERE d.deck > 0.9) AS gain_per_metre_moved,
       CASE WHEN avg(d.deck) > avg(d.seats) THEN 'deck' ELSE 'seats' END AS binding_limit
FROM loaded d JOIN route r ON r.route_id = d.route_id GROUP BY r.code, d.name, d.weekday;

-- name: no_shows
WITH holder AS (
  SELECT t.sailing_id, t.fare_class, b.channel, t.fare, t.checked_in_at IS NULL AS absent,
         extract(epoch FROM s.planned_departure - t.checked_in_at) / 60 AS minutes_early, s.route_id, w.rain_mm, c.is_school_break
  FROM ticket t JOIN booking b ON b.booking_id = t.booking_id JOIN sailing s ON s.sailing_id = t.sailing_id JOIN route r ON r.route_id = s.route_id
  JOIN calendar c ON c.day = s.planned_departure::date LEFT JOIN weather w ON w.port_id = r.from_port_id AND w.observed_on = c.day
  WHERE b.cancelled_at IS NULL AND t.ticket_id NOT IN (SELECT ticket_id FROM refund)),
per_sailing AS (
  SELECT route_id, sailing_id, fare_class, is_school_break, avg(absent::int) AS rate, avg(fare) AS fare, max(rain_mm) AS rain, min(minutes_early) AS last_arrival,
         avg(absent::int) FILTER (WHERE channel = 'agent') AS agent_rate FROM holder GROUP BY route_id, sailing_id, fare_class, is_school_break)
SELECT route_id, fare_class, is_school_break, avg(rate) AS rate, avg(agent_rate) AS agent_rate, greatest(avg(rate) - 2 * stddev_samp(rate), 0) AS safe_overbooking,
       regr_slope(rate, rain) AS per_mm_of_rain, avg(rate * fare) AS resale_per_seat, avg(last_arrival) AS gate_margin
FROM per_sailing GROUP BY route_id, fare_class, is_school_break;

-- name: demand_forecast
WITH daily AS (
  SELECT r.route_id, c.day, c.is_holiday, extract(isodow FROM c.day) AS weekday, coalesce(sum(s.passengers), 0) AS passengers, coalesce(sum(s.vehicles), 0) AS vehicles
  FROM route r JOIN calendar c ON c.day >= r.opened_on LEFT JOIN sailing s ON s.route_id = r.route_id AND s.planned_departure::date = c.day GROUP BY r.route_id, c.day),
smoothed AS (
  SELECT d.*, avg(d.passengers) OVER (PARTITION BY d.route_id ORDER BY d.day ROWS BETWEEN 28 PRECEDING AND 1 PRECEDING) AS level,
         lag(d.passengers, 364) OVER (PARTITION BY d.route_id ORDER BY d.day) AS last_year FROM daily d),
seasonal AS (SELECT route_id, weekday, is_holiday, avg(passengers / nullif(level, 0)) AS factor FROM smoothed GROUP BY route_id, weekday, is_holiday),
forecast AS (
  SELECT m.route_id, m.day, m.passengers, m.vehicles, 0.7 * m.level * f.factor + 0.3 * coalesce(m.last_year, m.level) AS expected
  FROM smoothed m JOIN seasonal f ON f.route_id = m.route_id AND f.weekday = m.weekday AND f.is_holiday = m.is_holiday)
SELECT route_id, date_trunc('month', day) AS month, sum(passengers) AS actual, sum(expected) AS expected, avg(expected - passengers) AS bias,
       sqrt(avg(power(expected - passengers, 2))) AS error, sum(expected) * sum(vehicles) / nullif(sum(passengers), 0) AS expected_vehicles
FROM forecast GROUP BY route_id, date_trunc('month', day);

-- name: missed_connections
WITH itinerary AS (
  SELECT t.booking_id, t.fare, s.planned_departure, s.actual_departure, s.planned_arrival, s.actual_arrival, r.from_port_id, r.to_port_id, r.code, b.party_size
  FROM ticket t JOIN sailing s ON s.sailing_id = t.sailing_id JOIN route r ON r.route_id = s.route_id JOIN booking b ON b.booking_id = t.booking_id),
transfer AS (
  SELECT i.to_port_id AS port_id, i.code AS inbound, o.code AS outbound, i.party_size, o.fare, o.planned_departure - i.planned_arrival AS planned_wait,
         o.actual_departure < i.actual_arrival + interval '15 minutes' AS missed, n.planned_departure - o.planned_departure AS until_next
  FROM itinerary i JOIN itinerary o ON o.booking_id = i.booking_id AND o.from_port_id = i.to_port_id
   AND o.planned_departure BETWEEN i.planned_arrival AND i.planned_arrival + interval '6 hours'
  LEFT JOIN LATERAL (SELECT s.planned_departure FROM sailing s JOIN route r ON r.route_id = s.route_id
                     WHERE r.code = o.code AND s.planned_departure > i.actual_arrival ORDER BY s.planned_departure LIMIT 1) n ON true)
SELECT p.name, h.name AS hub, x.inbound, x.outbound, sum(x.party_size) AS travellers, avg(x.planned_wait) AS planned_wait, avg(x.missed::int) AS missed,
       avg(x.until_next) FILTER (WHERE x.missed) AS stranded_for, sum(x.fare) FILTER (WHERE x.missed) AS fares_at_risk
FROM transfer x JOIN port p ON p.port_id = x.port_id LEFT JOIN port h ON h.port_id = p.hub_port_id GROUP BY p.name, h.name, x.inbound, x.outbound;

-- name: data_quality
WITH finding AS (
  SELECT 'arrives before it leaves' AS rule, s.sailing_id AS record, s.planned_departure AS dated, extract(epoch FROM s.actual_departure - s.actual_arrival) AS size
  FROM sailing s WHERE s.actual_arrival < s.actual_departure
  UNION ALL
  SELECT 'head count differs', s.sailing_id, s.planned_departure, abs(s.passengers - count(t.checked_in_at))
  FROM sailing s JOIN ticket t ON t.sailing_id = s.sailing_id GROUP BY s.sailing_id HAVING s.passengers <> count(t.checked_in_at)
  UNION ALL
  SELECT 'no exchange rate', b.booking_id, b.booked_at, b.total FROM booking b
  WHERE NOT EXISTS (SELECT 1 FROM exchange_rate x WHERE x.currency = b.currency AND x.valid_on = b.booked_at::date)
  UNION ALL
  SELECT 'refund above fare', f.refund_id, f.asked_at, f.amount - t.fare - t.tax FROM refund f JOIN ticket t ON t.ticket_id = f.ticket_id WHERE f.amount > t.fare + t.tax
  UNION ALL
  SELECT 'sold in port', a.sale_id, a.sold_at, a.quantity * a.unit_price FROM sale a JOIN sailing s ON s.sailing_id = a.sailing_id JOIN product p ON p.product_id = a.product_id
  WHERE p.is_duty_free AND a.sold_at NOT BETWEEN s.actual_departure AND s.actual_arrival)
SELECT rule, dated::date AS day, count(record) AS records, min(record) AS example, sum(size) AS size, max(size) AS largest,
       count(record) - avg(count(record)) OVER (PARTITION BY rule) AS above_usual
FROM finding GROUP BY rule, dated::date;
