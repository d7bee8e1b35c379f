-- A materialized view's lineage is its definition, however it is refreshed
-- since: 15
CREATE TABLE sale (shop int, eur int);
INSERT INTO sale VALUES (1, 5);
CREATE MATERIALIZED VIEW by_shop AS SELECT shop, sum(eur) AS eur FROM sale GROUP BY shop WITH NO DATA;
CREATE UNIQUE INDEX ON by_shop (shop);
REFRESH MATERIALIZED VIEW by_shop;
INSERT INTO sale VALUES (2, 7);
REFRESH MATERIALIZED VIEW CONCURRENTLY by_shop;
CREATE VIEW best AS SELECT max(eur) AS eur FROM by_shop;
-- expect: sale.shop -> by_shop.shop
-- expect: sale.eur -> by_shop.eur
-- expect: by_shop.eur -> best.eur
