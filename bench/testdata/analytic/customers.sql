-- name: customer_profile
WITH trips AS (
  SELECT b.customer_id, count(DISTINCT b.booking_id) AS bookings, sum(t.fare + t.cabin_fee) AS fares, max(s.actual_arrival) AS last_trip,
         sum(r.nautical_miles) AS miles, mode() WITHIN GROUP (ORDER BY r.code) AS usual_route, bool_or(t.vehicle_metres > 0) AS drives
  FROM booking b JOIN ticket t ON t.booking_id = b.booking_id JOIN sailing s ON s.sailing_id = t.sailing_id JOIN route r ON r.route_id = s.route_id
  GROUP BY b.customer_id),
spending AS (SELECT customer_id, sum(quantity * unit_price - markdown) AS on_board, count(DISTINCT receipt_id) AS receipts FROM sale GROUP BY customer_id),
opinion AS (
  SELECT b.customer_id, avg(v.score) AS score, max(v.written_on) AS last_review
  FROM review v JOIN ticket t ON t.ticket_id = v.ticket_id JOIN booking b ON b.booking_id = t.booking_id GROUP BY b.customer_id),
browsing AS (SELECT customer_id, max(seen_at) AS last_seen, sum(seconds) AS seconds FROM visit GROUP BY customer_id)
SELECT c.customer_id, initcap(c.full_name) AS name, split_part(lower(c.email), '@', 2) AS mail_domain, c.country, c.tier,
       extract(year FROM age(c.born_on)) AS years, t.bookings, t.miles, t.usual_route, t.drives, coalesce(t.fares, 0) + coalesce(s.on_board, 0) AS lifetime_value,
       s.on_board / nullif(s.receipts, 0) AS basket, o.score, greatest(t.last_trip, w.last_seen, o.last_review) AS last_contact, w.seconds / 60 AS minutes_online
FROM customer c LEFT JOIN trips t ON t.customer_id = c.customer_id LEFT JOIN spending s ON s.customer_id = c.customer_id
LEFT JOIN opinion o ON o.customer_id = c.customer_id LEFT JOIN browsing w ON w.customer_id = c.customer_id;

-- name: cohort_retention
WITH first_booking AS (SELECT customer_id, date_trunc('quarter', min(booked_at)) AS cohort FROM booking WHERE cancelled_at IS NULL GROUP BY customer_id),
activity AS (
  SELECT f.cohort, c.country, b.customer_id, b.total - b.discount AS net,
         (extract(year FROM b.booked_at) - extract(year FROM f.cohort)) * 4 + extract(quarter FROM b.booked_at) - extract(quarter FROM f.cohort) AS quarters_on
  FROM booking b JOIN first_booking f ON f.customer_id = b.customer_id JOIN customer c ON c.customer_id = b.customer_id),
grid AS (SELECT cohort, country, quarters_on, count(DISTINCT customer_id) AS active, sum(net) AS net FROM activity GROUP BY cohort, country, quarters_on)
SELECT cohort, country, quarters_on, active, active::numeric / first_value(active) OVER life AS retained,
       sum(net) OVER life / first_value(active) OVER life AS value_per_joiner, active - lag(active) OVER life AS change,
       net / active - avg(net / active) OVER (PARTITION BY quarters_on) AS against_other_cohorts
FROM grid WINDOW life AS (PARTITION BY cohort, country ORDER BY quarters_on) ORDER BY cohort, country, quarters_on;

-- name: recency_frequency_value
WITH measured AS (
  SELECT b.customer_id, current_date - max(b.booked_at)::date AS recency, count(b.booking_id) AS frequency, sum(b.total * x.euros) AS spend
  FROM booking b JOIN exchange_rate x ON x.currency = b.currency AND x.valid_on = b.booked_at::date
  WHERE b.booked_at > current_date - interval '3 years' GROUP BY b.customer_id),
ranked AS (
  SELECT m.*, ntile(5) OVER (ORDER BY m.recency DESC) AS r, ntile(5) OVER (ORDER BY m.frequency) AS f, ntile(5) OVER (ORDER BY m.spend) AS v FROM measured m),
labelled AS (
  SELECT k.*, CASE WHEN k.r >= 4 AND k.f >= 4 AND k.v >= 4 THEN 'regulars' WHEN k.r >= 4 AND k.f <= 2 THEN 'newcomers'
                   WHEN k.r <= 2 AND k.v >= 4 THEN 'slipping' WHEN k.r = 1 THEN 'gone' ELSE 'occasional' END AS segment FROM ranked k)
SELECT l.segment, c.tier, count(c.customer_id) AS customers, avg(l.recency) AS recency, avg(l.frequency) AS frequency, sum(l.spend) AS spend,
       sum(l.spend) / sum(sum(l.spend)) OVER () AS share, count(c.email) FILTER (WHERE c.accepts_mail) AS reachable
FROM labelled l JOIN customer c ON c.customer_id = l.customer_id GROUP BY GROUPING SETS ((l.segment, c.tier), (l.segment), ());

-- name: web_sessions
WITH gaps AS (
  SELECT customer_id, seen_at, page, device, seconds, quoted_fare, details ->> 'referrer' AS referrer,
         CASE WHEN seen_at - lag(seen_at) OVER (PARTITION BY customer_id ORDER BY seen_at) < interval '30 minutes' THEN 0 ELSE 1 END AS starts
  FROM visit WHERE details ->> 'robot' IS NULL),
numbered AS (SELECT g.*, sum(g.starts) OVER (PARTITION BY g.customer_id ORDER BY g.seen_at) AS session FROM gaps g),
sessions AS (
  SELECT customer_id, session, min(seen_at) AS began, max(seen_at) AS ended, count(page) AS pages, sum(seconds) AS seconds, min(device) AS device,
         (array_agg(referrer ORDER BY seen_at))[1] AS referrer, min(quoted_fare) AS best_quote, bool_or(page = 'payment') AS reached_payment
  FROM numbered GROUP BY customer_id, session)
SELECT s.began::date AS day, s.device, s.referrer, count(s.session) AS sessions, avg(s.pages) AS pages, avg(s.seconds) AS seconds,
       avg(s.reached_payment::int) AS payment_rate, count(b.booking_id) AS bookings, avg(b.total / b.party_size - s.best_quote) AS paid_above_quote
FROM sessions s LEFT JOIN booking b ON b.customer_id = s.customer_id AND b.booked_at BETWEEN s.began AND s.ended + interval '10 minutes'
GROUP BY s.began::date, s.device, s.referrer;

-- name: campaign_attribution
WITH touch AS (
  SELECT b.booking_id, b.total - b.discount AS net, v.campaign_id, power(0.5, extract(epoch FROM b.booked_at - v.seen_at) / 604800) AS weight,
         row_number() OVER (PARTITION BY b.booking_id ORDER BY v.seen_at) AS position, count(v.visit_id) OVER (PARTITION BY b.booking_id) AS touches
  FROM booking b JOIN visit v ON v.customer_id = b.customer_id AND v.seen_at BETWEEN b.booked_at - interval '30 days' AND b.booked_at
  WHERE v.campaign_id IS NOT NULL AND b.cancelled_at IS NULL),
credit AS (
  SELECT campaign_id, CASE WHEN position = 1 THEN net ELSE 0 END AS by_first, CASE WHEN position = touches THEN net ELSE 0 END AS by_last,
         net / touches AS evenly, net * weight / sum(weight) OVER (PARTITION BY booking_id) AS decayed FROM touch)
SELECT c.name, c.medium, c.budget, c.ends_on - c.starts_on AS days, sum(k.by_first) AS first_touch, sum(k.by_last) AS last_touch,
       sum(k.evenly) AS linear, sum(k.decayed) AS time_decay, sum(k.decayed) / c.budget AS payback,
       rank() OVER (PARTITION BY c.medium ORDER BY sum(k.decayed) / c.budget DESC) AS rank_in_medium
FROM campaign c JOIN credit k ON k.campaign_id = c.campaign_id GROUP BY c.campaign_id;

-- name: referral_chains
WITH RECURSIVE chain AS (
  SELECT c.customer_id AS founder_id, c.customer_id, c.joined_on, 0 AS generation FROM customer c WHERE c.referred_by IS NULL
  UNION ALL
  SELECT h.founder_id, c.customer_id, c.joined_on, h.generation + 1 FROM chain h JOIN customer c ON c.referred_by = h.customer_id WHERE h.generation < 6),
worth AS (
  SELECT b.customer_id, sum(p.amount - p.fee) AS paid, min(p.paid_at) AS first_paid_at
  FROM booking b JOIN payment p ON p.booking_id = b.booking_id WHERE p.outcome = 'settled' GROUP BY b.customer_id)
SELECT f.full_name, f.tier, f.country, count(h.customer_id) - 1 AS recruits, max(h.generation) AS generations,
       sum(w.paid) FILTER (WHERE h.generation = 1) AS direct_value, sum(w.paid * power(0.5, h.generation)) AS weighted_value,
       avg(w.first_paid_at::date - h.joined_on) AS days_to_first_payment, max(h.joined_on) - f.joined_on AS days_growing
FROM chain h JOIN customer f ON f.customer_id = h.founder_id LEFT JOIN worth w ON w.customer_id = h.customer_id
GROUP BY f.customer_id HAVING count(*) > 3 ORDER BY weighted_value DESC LIMIT 200;

-- name: lapsed_after_disruption
WITH disrupted AS (
  SELECT b.customer_id, max(s.planned_departure) AS disrupted_at, max(s.actual_arrival - s.planned_arrival) AS worst_delay, sum(f.amount) AS refunded
  FROM sailing s JOIN ticket t ON t.sailing_id = s.sailing_id JOIN booking b ON b.booking_id = t.booking_id LEFT JOIN refund f ON f.ticket_id = t.ticket_id
  WHERE s.status = 'cancelled' OR s.actual_arrival > s.planned_arrival + interval '2 hours' GROUP BY b.customer_id),
lapsed AS (
  SELECT customer_id FROM disrupted
  EXCEPT
  SELECT b.customer_id FROM booking b JOIN disrupted d ON d.customer_id = b.customer_id WHERE b.booked_at > d.disrupted_at)
SELECT c.customer_id, c.email, c.tier, d.disrupted_at, d.worst_delay, coalesce(d.refunded, 0) AS refunded,
       (SELECT sum(b.total) FROM booking b WHERE b.customer_id = c.customer_id) AS past_spend,
       (SELECT max(v.seen_at) FROM visit v WHERE v.customer_id = c.customer_id) AS last_visit,
       least(150, 20 + extract(epoch FROM d.worst_delay) / 360) * CASE c.tier WHEN 'gold' THEN 2 WHEN 'silver' THEN 1.5 ELSE 1 END AS voucher
FROM lapsed l JOIN disrupted d ON d.customer_id = l.customer_id JOIN customer c ON c.customer_id = l.customer_id WHERE c.accepts_mail;

-- name: promoter_score_drivers
WITH answer AS (
  SELECT v.score, v.food_score, v.staff_score, length(v.body) AS characters, e.name AS vessel, date_trunc('quarter', v.written_on) AS quarter,
         extract(epoch FROM s.actual_arrival - s.planned_arrival) / 60 AS minutes_late, s.passengers::numeric / e.seats AS crowding, w.wave_metres
  FROM review v JOIN ticket t ON t.ticket_id = v.ticket_id JOIN sailing s ON s.sailing_id = t.sailing_id JOIN vessel e ON e.vessel_id = s.vessel_id
  JOIN route r ON r.route_id = s.route_id LEFT JOIN weather w ON w.port_id = r.from_port_id AND w.observed_on = s.actual_departure::date),
summary AS (
  SELECT vessel, quarter, count(score) AS answers, 100 * avg(CASE WHEN score >= 9 THEN 1 WHEN score <= 6 THEN -1 ELSE 0 END) AS promoter_score,
         corr(score, food_score) AS food, corr(score, staff_score) AS staff, regr_slope(score, minutes_late) AS per_minute_late,
         corr(score, crowding) AS crowding, corr(score, wave_metres) AS swell, avg(characters) FILTER (WHERE score <= 6) AS complaint_length
  FROM answer GROUP BY vessel, quarter)
SELECT s.*, s.promoter_score - lag(s.promoter_score, 4) OVER (PARTITION BY s.vessel ORDER BY s.quarter) AS on_last_year FROM summary s WHERE s.answers >= 30;

-- name: review_topics
WITH tagged AS (
  SELECT lower(g.tag) AS topic, v.score, v.written_on, s.route_id, t.fare_class, f.amount AS refunded
  FROM review v CROSS JOIN LATERAL unnest(v.tags) AS g(tag) JOIN ticket t ON t.ticket_id = v.ticket_id
  JOIN sailing s ON s.sailing_id = t.sailing_id LEFT JOIN refund f ON f.ticket_id = t.ticket_id),
counted AS (
  SELECT route_id, topic, count(score) FILTER (WHERE written_on >= current_date - 30) AS recent,
         count(score) FILTER (WHERE written_on < current_date - 30) / 11.0 AS usual, avg(score) AS score, sum(refunded) AS refunded,
         string_agg(DISTINCT fare_class, ', ') AS classes
  FROM tagged WHERE written_on >= current_date - 360 GROUP BY route_id, topic),
ranked AS (
  SELECT c.*, (c.recent - c.usual) / sqrt(c.usual + 1) AS surprise, row_number() OVER (PARTITION BY c.route_id ORDER BY c.recent - c.usual DESC) AS place FROM counted c)
SELECT r.code, k.place, k.topic, k.recent, k.usual, k.surprise, k.score, k.refunded, k.classes
FROM ranked k JOIN route r ON r.route_id = k.route_id WHERE k.place <= 5;

-- name: duplicate_customers
WITH cleaned AS (
  SELECT customer_id, joined_on, born_on, regexp_replace(lower(full_name), '[^a-z]', '', 'g') AS name, upper(replace(postcode, ' ', '')) AS postcode,
         regexp_replace(lower(email), '[+][^@]*', '') AS email FROM customer),
pairs AS (
  SELECT a.customer_id AS keep_id, b.customer_id AS merge_id, 'email' AS rule, 0.95 AS confidence, b.joined_on - a.joined_on AS days_apart
  FROM cleaned a JOIN cleaned b ON b.email = a.email AND b.customer_id > a.customer_id
  UNION ALL
  SELECT a.customer_id, b.customer_id, 'name and birth', CASE WHEN a.postcode = b.postcode THEN 0.9 ELSE 0.6 END, b.joined_on - a.joined_on
  FROM cleaned a JOIN cleaned b ON b.name = a.name AND b.born_on = a.born_on AND b.customer_id > a.customer_id),
best AS (SELECT DISTINCT ON (merge_id) keep_id, merge_id, rule, confidence, days_apart FROM pairs ORDER BY merge_id, confidence DESC, keep_id)
SELECT p.keep_id, p.merge_id, p.rule, p.confidence, p.days_apart, k.full_name, count(b.booking_id) AS bookings_to_move, sum(b.total) AS value_to_move
FROM best p JOIN customer k ON k.customer_id = p.keep_id LEFT JOIN booking b ON b.customer_id = p.merge_id
GROUP BY p.keep_id, p.merge_id, p.rule, p.confidence, p.days_apart, k.full_name;
