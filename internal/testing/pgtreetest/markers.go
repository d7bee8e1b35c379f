package pgtreetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// MarkerSchema is what a MarkedProgram runs on. Each column of src holds one bit, and routines only
// ever combine values with OR. So the bits that arrive in a column say just which sources reached it.
const MarkerSchema = `
CREATE TYPE duo AS (one int, two int);
CREATE TABLE src (c0 int, c1 int, c2 int, c3 int, c4 int, c5 int);
INSERT INTO src VALUES (1, 2, 4, 8, 16, 32);
CREATE TABLE sink (s0 int DEFAULT 0, s1 int DEFAULT 0, s2 int DEFAULT 0);
CREATE TABLE audit (a0 int, a1 int)`

// ArrivedSQL selects "src.c0 -> sink.s1" for each marker that has arrived somewhere.
const ArrivedSQL = `
SELECT format('src.c%s -> %s', bit, place) FROM generate_series(0, 5) bit, (
  SELECT 'sink.' || key, bit_or(value::int) FROM sink, jsonb_each_text(to_jsonb(sink)) GROUP BY key
  UNION ALL
  SELECT 'audit.' || key, bit_or(value::int) FROM audit, jsonb_each_text(to_jsonb(audit)) GROUP BY key
) arrived(place, bits)
WHERE bits & (1 << bit) <> 0`

// A MarkedProgram is some random routines and a trigger, and one statement that sets them off.
// Each of its conditions is a toss of a coin, so that enough runs take every way through it.
type MarkedProgram struct {
	Definitions []string
	Statement   string
	// Exact says that it has no handler, where a summary may take in more than can happen.
	Exact bool
}

// A routineForm is a way to define a routine of two arguments, and to call it.
type routineForm struct {
	// head takes its name, and call its name and arguments. result ends it, and takes two values.
	head, result, call string
}

var routineForms = []routineForm{
	{"FUNCTION %s(a int, b int) RETURNS int", "RETURN %s;%.0s", "v0 := %s(%s, %s);"},
	{"FUNCTION %s(a int, b int, OUT x int, OUT y int)", "x := %s; y := %s; RETURN;",
		"SELECT f.y, f.x INTO v1, v2 FROM %s(b => %s, a => %s) f;"},
	{"FUNCTION %s(a int, b int) RETURNS duo", "RETURN ROW(%s, %s);", "d := %s(%s, %s);"},
	{"FUNCTION %s(a int, b int) RETURNS TABLE (x int, y int)", "RETURN QUERY SELECT %s, %s; RETURN;",
		"SELECT bit_or(f.y) INTO v0 FROM %s(%s, %s) f;"},
	{"PROCEDURE %s(INOUT a int, b int)", "a := a | %s | %s; RETURN;", "v1 := %[2]s; CALL %[1]s(v1, %[3]s);"},
}

type programMaker struct {
	*rand.Rand
	MarkedProgram
	forms []routineForm
	// The rest are of the routine being written.
	variables []string
	result    string
	loops     int
	inTrigger bool
}

// NewMarkedProgram returns the program of a seed.
func NewMarkedProgram(seed uint64) MarkedProgram {
	m := &programMaker{Rand: rand.New(rand.NewPCG(seed, 16)), MarkedProgram: MarkedProgram{Exact: true}}
	if m.IntN(2) == 0 {
		m.inTrigger = true
		m.define("FUNCTION changed() RETURNS trigger", "RETURN NEW;%.0s%.0s", "NEW.s0", "NEW.s1", "NEW.s2")
		m.Definitions = append(m.Definitions,
			"CREATE TRIGGER changed BEFORE INSERT ON sink FOR EACH ROW EXECUTE FUNCTION changed()")
		m.inTrigger = false
	}
	for i := range 1 + m.IntN(2) {
		form := routineForms[m.IntN(len(routineForms))]
		m.define(fmt.Sprintf(form.head, fmt.Sprint("f", i)), form.result, "a", "b")
		m.forms = append(m.forms, form)
	}
	if m.IntN(2) == 0 {
		m.Statement = "DO $$" + m.body("RETURN;%.0s%.0s") + "$$"
		return m.MarkedProgram
	}
	m.define("FUNCTION top(a int, b int) RETURNS int", routineForms[0].result, "a", "b")
	m.Statement = "INSERT INTO sink (s0, s2) SELECT top(c0, c1), top(c2, c0) FROM src"
	return m.MarkedProgram
}

func (m *programMaker) define(head, result string, variables ...string) {
	m.Definitions = append(m.Definitions, "CREATE "+head+" LANGUAGE plpgsql AS $$"+m.body(result, variables...)+"$$")
}

func (m *programMaker) body(result string, variables ...string) string {
	m.variables, m.result = slices.Concat(variables, []string{"v0", "v1", "v2", "d.one", "d.two"}), result
	statements := m.block(2) + m.block(1)
	if !m.inTrigger {
		statements += m.write()
	}
	return fmt.Sprintf("DECLARE v0 int := %s; v1 int := 0; v2 int := 0; d duo := (0, 0); r record; c refcursor;\n"+
		"j jsonb := jsonb_build_object('k', 0, 'l', 0); BEGIN\n%s%s END", m.lookup(), statements, m.ending())
}

func (m *programMaker) ending() string   { return fmt.Sprintf(m.result, m.value(), m.value()) }
func (m *programMaker) variable() string { return m.variables[m.IntN(len(m.variables))] }
func (m *programMaker) column() string   { return fmt.Sprint("c", m.IntN(6)) }
func (m *programMaker) lookup() string   { return "(SELECT " + m.column() + " FROM src)" }

func (m *programMaker) value() string {
	switch m.IntN(10) {
	case 0:
		return "0"
	case 1:
		return m.lookup()
	case 2, 3:
		return "(" + m.variable() + " | " + m.variable() + ")"
	case 4:
		return "(j ->> '" + string("kl"[m.IntN(2)]) + "')::int"
	}
	return m.variable()
}

func (m *programMaker) write() string {
	if m.inTrigger || m.IntN(3) == 0 {
		return fmt.Sprintf("INSERT INTO audit (a%d) VALUES (%s);", m.IntN(2), m.value())
	}
	return fmt.Sprintf("INSERT INTO sink (s%d) SELECT %s;", m.IntN(3), m.value())
}

func (m *programMaker) block(depth int) string {
	var block strings.Builder
	for range 1 + m.IntN(3) {
		if depth > 0 && m.IntN(2) == 0 {
			block.WriteString(m.compound(depth - 1))
		} else {
			block.WriteString(m.simple())
		}
		block.WriteByte("\n "[m.IntN(2)])
	}
	return block.String()
}

const toss = "random() < 0.5"

func (m *programMaker) simple() string {
	switch m.IntN(12) {
	case 0:
		return fmt.Sprintf("SELECT %s, %s INTO v%d, %s FROM src;", m.column(), m.value(), m.IntN(3), m.variable())
	case 1:
		return fmt.Sprintf("d := ROW(%s, %s);", m.value(), m.value())
	case 2:
		return fmt.Sprintf("j := j || jsonb_build_object('%c', %s);", "kl"[m.IntN(2)], m.value())
	case 3:
		return fmt.Sprintf("OPEN c FOR SELECT %s, %s FROM src; FETCH c INTO d; CLOSE c;", m.value(), m.column())
	case 4:
		return m.write()
	case 5:
		return "IF random() < 0.3 THEN " + m.ending() + " END IF;"
	case 6, 7:
		if m.loops > 0 {
			return fmt.Sprintf("%s l%d WHEN %s;", []string{"EXIT", "CONTINUE"}[m.IntN(2)], 1+m.IntN(m.loops), toss)
		}
	case 8, 9:
		if len(m.forms) > 0 {
			i := m.IntN(len(m.forms))
			return fmt.Sprintf(m.forms[i].call, fmt.Sprint("f", i), m.value(), m.variable())
		}
	}
	return m.variable() + " := " + m.value() + ";"
}

func (m *programMaker) compound(depth int) string {
	loop := func(head, first string) string {
		m.loops++
		defer func() { m.loops-- }()
		return fmt.Sprintf("<<l%d>> %s LOOP %s %s END LOOP;", m.loops, head, first, m.block(depth))
	}
	switch m.IntN(9) {
	case 0, 1:
		return fmt.Sprintf("IF %s THEN %s END IF;", toss, m.block(depth))
	case 2, 3:
		return fmt.Sprintf("IF random() < 0.33 THEN %s ELSIF %s THEN %s ELSE %s END IF;",
			m.block(depth), toss, m.block(depth), m.block(depth))
	case 4:
		return fmt.Sprintf("CASE %s WHEN true THEN %s ELSE %s END CASE;",
			"(SELECT "+toss+")", m.block(depth), m.block(depth))
	case 5:
		return loop("WHILE random() < 0.6", "")
	case 6, 7:
		rows := fmt.Sprintf("SELECT %s AS p, %s AS q FROM src, generate_series(1, (random() * 3)::int)",
			m.column(), m.value())
		return loop("FOR r IN "+rows, m.variable()+" := r."+string("pq"[m.IntN(2)])+";")
	}
	m.Exact = false
	return fmt.Sprintf("BEGIN %s IF %s THEN RAISE 'no'; END IF; %s EXCEPTION WHEN raise_exception THEN %s END;",
		m.block(depth), toss, m.block(depth), m.block(depth))
}

// Reached returns "src.c0 -> sink.s1" for each walk that some pairs allow from a column of src.
func Reached(pairs []string) (walks []string) {
	for bit := range 6 {
		start := fmt.Sprint("src.c", bit)
		found := []string{start}
		for i := 0; i < len(found); i++ {
			for _, pair := range pairs {
				if source, target, _ := strings.Cut(pair, " -> "); source == found[i] && !slices.Contains(found, target) {
					found, walks = append(found, target), append(walks, start+" -> "+target)
				}
			}
		}
	}
	slices.Sort(walks)
	return walks
}
