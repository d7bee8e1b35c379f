-- An INSTEAD OF trigger spreads a view's row over two tables, and a statement's trigger sums what one of them got
CREATE TABLE signup (name text, fee int); CREATE TABLE person (name text); CREATE TABLE due (fee int); CREATE TABLE takings (total bigint);
INSERT INTO signup VALUES ('a', 1);
CREATE VIEW enrolment AS SELECT name, fee FROM person, due;
CREATE FUNCTION enrol() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO person VALUES (NEW.name); INSERT INTO due VALUES (NEW.fee); RETURN NEW; END $$;
CREATE FUNCTION take() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO takings SELECT sum(fee) FROM fresh; RETURN NULL; END $$;
CREATE TRIGGER enrol INSTEAD OF INSERT ON enrolment FOR EACH ROW EXECUTE FUNCTION enrol();
CREATE TRIGGER take AFTER INSERT ON due REFERENCING NEW TABLE AS fresh EXECUTE FUNCTION take();
INSERT INTO enrolment SELECT name, fee FROM signup;
-- expect: person.name -> enrolment.name
-- expect: due.fee -> enrolment.fee
-- expect: signup.name -> person.name
-- expect: signup.fee -> due.fee
-- expect: due.fee -> takings.total
