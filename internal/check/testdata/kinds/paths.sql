-- case: an insert under a client's own search path omits a column that is now required
-- verdict: UNKNOWN
-- prints: it may insert into that namesake
-- schema
CREATE SCHEMA tenant;
CREATE TABLE public.visit (id int, page text, legacy int);
CREATE TABLE tenant.visit (id int, page text, extra int);
-- workload
SET search_path = tenant;
INSERT INTO visit (id) VALUES (1);
-- change
ALTER TABLE tenant.visit ALTER page SET NOT NULL;

-- case: an insert by position fills a namesake that has other columns
-- verdict: UNKNOWN
-- workload
SET search_path = tenant;
INSERT INTO visit VALUES (1, 'home', 2);
-- change
ALTER TABLE tenant.visit DROP extra;
