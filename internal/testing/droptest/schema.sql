-- Each column is named for the one thing that relies on it. Nothing relies on a spare one.
CREATE SCHEMA sales;
CREATE TABLE customers (
  id int PRIMARY KEY, orm_read text, orm_written text, orm_filter int, orm_order int, spare text,
  in_view text, in_view_filter int, in_view_of_view int, in_matview int, in_policy text, in_policy_subquery int,
  in_generated int, doubled int GENERATED ALWAYS AS (in_generated * 2) STORED,
  spare_indexed int, spare_checked int CHECK (spare_checked > 0), spare_counted int, spare_counted_too int);
CREATE INDEX ON customers (spare_indexed);
CREATE STATISTICS counted ON spare_counted, spare_counted_too FROM customers;
CREATE VIEW active AS SELECT in_view, in_view_of_view FROM customers WHERE in_view_filter > 0;
CREATE VIEW most_active AS SELECT max(in_view_of_view) FROM active;
CREATE MATERIALIZED VIEW totals AS SELECT sum(in_matview) FROM customers;

CREATE TABLE sales.orders (
  id int, customer int REFERENCES customers, partition_key date, report_sum numeric, report_group date,
  report_window int, report_json jsonb, load_source int, via_temp_table int, in_cursor int, in_prepared int,
  in_copy int, in_subquery int, spare int) PARTITION BY RANGE (partition_key);
CREATE TABLE sales.orders_rest PARTITION OF sales.orders DEFAULT;
CREATE TABLE sales.notes (read_in_partition int, day int, spare int) PARTITION BY LIST (day);
CREATE TABLE sales.notes_1 PARTITION OF sales.notes FOR VALUES IN (1);

CREATE TABLE vehicles (read_in_parent int, read_in_child int, spare int);
CREATE TABLE trucks (own_read int, spare_own int) INHERITS (vehicles);

CREATE TABLE stock (
  id int, in_sql_function int, in_atomic int, in_plpgsql int, in_record int, in_percent_type int, in_procedure int,
  in_nested_call int, in_do_block int, in_untaken_branch int, spare int);
CREATE FUNCTION by_text(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(in_sql_function) FROM stock WHERE id = n';
CREATE FUNCTION by_tree() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT sum(in_atomic) FROM stock; END;
CREATE FUNCTION innermost() RETURNS int LANGUAGE sql AS 'SELECT max(in_nested_call) FROM stock';
CREATE FUNCTION by_steps(rare bool) RETURNS int LANGUAGE plpgsql AS $$
DECLARE item record; total stock.in_percent_type%TYPE;
BEGIN
  SELECT max(in_plpgsql) + innermost() INTO total FROM stock;
  FOR item IN SELECT * FROM stock LOOP total := total + item.in_record; END LOOP;
  IF rare THEN UPDATE stock SET in_untaken_branch = 0; END IF;
  RETURN total;
END $$;
CREATE PROCEDURE restock(n int) LANGUAGE plpgsql AS $$ BEGIN UPDATE stock SET in_procedure = n; END $$;

CREATE TABLE accounts (
  id int, trigger_reads int, trigger_sets timestamptz, trigger_when int, trigger_of int, in_transition int,
  in_rule int, spare int);
CREATE TABLE audit (trigger_writes int, rule_writes int, spare int);
CREATE FUNCTION audited() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.trigger_sets := now();
  INSERT INTO audit (trigger_writes) VALUES (OLD.trigger_reads);
  RETURN NEW;
END $$;
CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN PERFORM sum(in_transition) FROM changed; RETURN NULL; END $$;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER audited BEFORE UPDATE ON accounts FOR EACH ROW EXECUTE FUNCTION audited();
CREATE TRIGGER counted AFTER UPDATE ON accounts REFERENCING NEW TABLE AS changed EXECUTE FUNCTION counted();
CREATE TRIGGER chosen AFTER UPDATE OF trigger_of ON accounts FOR EACH ROW WHEN (NEW.trigger_when > 0)
  EXECUTE FUNCTION nothing();
CREATE RULE noted AS ON DELETE TO accounts DO ALSO INSERT INTO audit (rule_writes) VALUES (old.in_rule);
CREATE POLICY own ON customers USING (in_policy = current_user);
CREATE POLICY theirs ON accounts USING (EXISTS (SELECT FROM customers WHERE in_policy_subquery = accounts.id));

CREATE TABLE listed (id int PRIMARY KEY, in_column_list int, in_row_filter int, spare int);
CREATE TABLE replicated (replica_identity int PRIMARY KEY, changed int, spare int);
CREATE PUBLICATION inserts FOR TABLE listed (id, in_column_list) WHERE (in_row_filter > 0) WITH (publish = 'insert');
CREATE PUBLICATION changes FOR TABLE replicated;

CREATE TABLE daily (conflict_key int UNIQUE, loaded int, merged int, spare int);
CREATE TABLE named_key (on_constraint int CONSTRAINT the_key UNIQUE, loaded int, spare int);
CREATE TABLE starred (looked_up int, spare_fetched int);
CREATE TABLE this_year (under_union int, under_union_too int);
CREATE TABLE last_year (a int, b int);
CREATE TABLE by_position (first int, second int);

CREATE TABLE bookings (id int, excluded_from int, excluded_to int, excluded_unless bool, spare int,
  EXCLUDE USING gist (int4range(excluded_from, excluded_to) WITH &&) WHERE (NOT excluded_unless));
CREATE TABLE tickets (shared_sequence serial, drawn_in_routine serial, spare_serial serial);
CREATE TABLE old_tickets (spare_drawing int DEFAULT nextval('tickets_shared_sequence_seq'));
CREATE FUNCTION next_ticket() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('tickets_drawn_in_routine_seq') $$;
CREATE TABLE events (day int, partitions_identity int NOT NULL, changed int, spare int) PARTITION BY LIST (day);
CREATE TABLE events_rest (spare int, changed int, partitions_identity int PRIMARY KEY, day int);
ALTER TABLE events ATTACH PARTITION events_rest DEFAULT;
CREATE PUBLICATION parted FOR TABLE events;
CREATE TABLE pattern (copied_by_like int);
CREATE TABLE routines_pattern (copied_by_like int);
CREATE FUNCTION stage() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  CREATE TEMP TABLE routines_copy (LIKE routines_pattern) ON COMMIT DROP;
  INSERT INTO routines_copy (copied_by_like) VALUES (1);
END $$;
CREATE TABLE sampled (analyzed int, spare int);

INSERT INTO events VALUES (1, 1);
INSERT INTO customers (id) VALUES (1);
INSERT INTO stock (id) VALUES (1);
INSERT INTO accounts (id) VALUES (1), (2);
INSERT INTO replicated VALUES (1, 1);
GRANT USAGE ON SCHEMA sales TO PUBLIC;

CREATE TABLE works_pattern (copied_by_like int);
CREATE TABLE boxed (in_domain int, spare int);
CREATE DOMAIN box_row AS boxed;
CREATE DOMAIN checked_box AS box_row;
CREATE TABLE shelves (contents checked_box);

CREATE TABLE draws (logged_drawn serial, logged_drawn_too int GENERATED ALWAYS AS IDENTITY, spare serial);
CREATE TABLE ranked (logged_first int, logged_second int);
CREATE TABLE passing (
  logged_in_steps int, logged_in_result int, logged_in_text int, logged_in_tree int, logged_inlined int, spare int);
CREATE TABLE shaped (
  logged_in_view int, logged_in_temporary_view int, logged_in_shared_view int, logged_indexed int,
  logged_in_predicate int, logged_indexed_again int, logged_checked int, logged_counted int, logged_counted_too int,
  logged_described int, spare_indexed_once int, spare_altered_once int, spare_in_earlier_view int);
CREATE TABLE spare_pattern (spare int);
