package pgtreetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/history/plan"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// expressionsOf returns "table.column: expression" for each column that plans write.
func expressionsOf(t *testing.T, plans []*plan.Plan) (lines []string) {
	t.Helper()
	for _, p := range plans {
		for _, target := range extract(t, p).Targets {
			for column, expression := range target.Expressions {
				lines = append(lines, target.Relation.Name+"."+column+": "+expression)
			}
		}
	}
	return lines
}

// runExpressionCases needs a session whose database has the schema.
func runExpressionCases(t *testing.T, s *session) {
	text, err := files.ReadFile("expressions.sql")
	must(t, err)
	for _, block := range strings.Split(string(text), "-- # ")[1:] {
		name, block, _ := strings.Cut(block, "\n")
		t.Run(name, func(t *testing.T) {
			s.exec(t, "BEGIN")
			defer s.exec(t, "ROLLBACK")
			var plans []*plan.Plan
			for _, statement := range sqltext.Split(block) {
				if s.identity.Version == 15 && strings.HasPrefix(statement.Text, "CREATE TEMP") {
					return // It does not print that statement.
				}
				plans = s.run(t, statement.Text)
			}
			var want []string
			for line := range strings.Lines(block) {
				if line, ok := strings.CutPrefix(strings.TrimSpace(line), "-- "); ok {
					want = append(want, line)
				}
			}
			compare(t, "expressions", expressionsOf(t, plans), want)
		})
	}
	t.Run("a text that doubles at each level is cut", func(t *testing.T) {
		query := "SELECT p FROM a"
		for range 60 {
			query = "SELECT p | p AS p FROM (" + query + " OFFSET 0) s"
		}
		lines := expressionsOf(t, s.run(t, "INSERT INTO t (k) "+query))
		if len(lines[0]) > len("t.k: ")+lineage.MaxExpressionBytes || !strings.HasSuffix(lines[0], "[cut]") {
			t.Errorf("got %d bytes: %s", len(lines[0]), lines[0])
		}
	})
}

const valuesSchema = `
CREATE TYPE duo AS (one int, two text);
CREATE FUNCTION half(n numeric) RETURNS numeric RETURN n / 2;
CREATE TABLE "order" (id int, i int, j int, n numeric, "Text" text, u varchar(9), b bool, at timestamp, xs int[], d duo, doc jsonb);
INSERT INTO "order" SELECT g, g % 5 - 2, NULLIF(g * 7 % 4, 0), g / 3.0, (ARRAY['ab', 'B', '', NULL, 'a%'])[g % 5 + 1], 'b' || g % 3,
  NULLIF(g % 3, 0) = 1, timestamp '2020-01-31 01:02:03.456' + g * interval '1000 hours', ARRAY[g % 3, g, 2], (g, 'x')::duo,
  jsonb_build_object('k', g, 'o', jsonb_build_object('k', -g))
FROM generate_series(1, 12) g;
CREATE TABLE result (v text)`

// forms are the ways to make a value of each type. A capital after a $ stands for an operand of that type.
var forms = map[byte][]string{
	'I': {
		"$I + $I", "$I - $I", "$I * $I", "$I % nullif($I, id - id)", "- $I", "@ $I", "~ $I", "$I & $I", "$I # $I", "$I << id",
		"abs($I)", "length($T)", "position($T IN $T)", "coalesce($I, $I)", "greatest($I, $I)", "least($I, $I)", "($A)[$I]",
		"CASE WHEN $B THEN $I ELSE $I END", "CASE $T WHEN $T THEN $I END", "$N::int", "$B::int", "(d).one", "(doc ->> 'k')::int",
		"(doc #>> '{o,k}')::int", "cardinality($A)", "(ROW($I, $T)::duo).one",
	},
	'N': {
		"$N + $I", "$N * $N", "$N / nullif($N, n - n)", "$I ^ j", "round($N, j)", "$N::numeric(12, 1)", "$I::numeric", "half($N)",
		"extract(month FROM $D)", "- $N", "|/ abs($N)",
	},
	'T': {
		"$T || $T", "$T || $I", "upper($T)", "substring($T FROM $I)", "trim(LEADING $T FROM $T)", "left($T, $I)", "$I::text",
		"$T::varchar(2)", "$T::char(3)", "concat($T, $N, $B)", "concat(VARIADIC $A)", "nullif($T, $T)", "(d).two", "$D::date::text",
		"to_jsonb(o) ->> 'u'", "jsonb_build_object('a', $I, 'b', $T)::text", "overlay($T PLACING $T FROM id)",
	},
	'B': {
		"$B AND $B", "$B OR $B", "NOT $B", "$I < $I", "$B = $B", "$T <> $T", "$I IS NULL", "$B IS NOT TRUE", "$B IS UNKNOWN",
		"$I IS DISTINCT FROM $I", "$B IS NOT DISTINCT FROM $B", "$I BETWEEN $I AND $N", "$I IN ($I, $I)", "$I NOT IN ($I, $I)",
		"$I = ANY ($A)", "$I > ALL ($A)", "$T LIKE $T", "$T NOT ILIKE $T", `$T < $T COLLATE "C"`, "($I, $T) <= ($I, $T)",
		"($I, $I) = ($I, $I)", "$A && $A", "($D, $D) OVERLAPS ($D, $D)",
	},
	'D': {"$D + ($D - $D)", "$D::timestamp(1)", "$D::date + j", "$D + make_interval(days => j)"},
	'A': {"ARRAY[$I, $I]", "$A || $I", "($A)[$I:]", "($A)[:$I]", "($A)[$I:$I]"},
}

var valueColumns = map[byte][]string{
	'I': {"id", "i", "j"}, 'N': {"n"}, 'T': {`"Text"`, "u"}, 'B': {"b"}, 'D': {"at"}, 'A': {"xs"},
}

// overRows are the forms that take in several rows. Each has a total order, so that its result is fixed.
var overRows = []string{
	"sum($I) / count(*)", "count(DISTINCT $T) FILTER (WHERE $B)", "string_agg($T, u ORDER BY $I DESC, id)",
	"array_agg($I ORDER BY $T NULLS FIRST, id DESC)", "mode() WITHIN GROUP (ORDER BY $I DESC NULLS LAST)",
	"rank() OVER (PARTITION BY $B ORDER BY $I DESC)", "lag($T, j) OVER (ORDER BY id)", "count(*) FILTER (WHERE $B) OVER ()",
	"sum($I) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)",
	"max($N) OVER (ORDER BY $I GROUPS UNBOUNDED PRECEDING EXCLUDE TIES)",
}

// A formMaker writes random expressions with no literal. Some operands move into a subquery.
type formMaker struct {
	*rand.Rand
	inner []string
}

func (m *formMaker) fill(form string, depth int, mayMove bool) string {
	parts := strings.Split(form, "$")
	for i, part := range parts[1:] {
		parts[i+1] = m.operand(part[0], depth, mayMove) + part[1:]
	}
	return strings.Join(parts, "")
}

func (m *formMaker) operand(kind byte, depth int, mayMove bool) string {
	if depth == 0 || m.IntN(5) == 0 {
		return valueColumns[kind][m.IntN(len(valueColumns[kind]))]
	}
	form := forms[kind][m.IntN(len(forms[kind]))]
	if mayMove && m.IntN(4) == 0 {
		m.inner = append(m.inner, fmt.Sprintf("%s AS c%d", m.fill(form, depth-1, false), len(m.inner)))
		return fmt.Sprintf("c%d", len(m.inner)-1)
	}
	return "(" + m.fill(form, depth-1, mayMove) + ")"
}

func (m *formMaker) query() string {
	form := "$" + string("INTBDA"[m.IntN(6)])
	if m.IntN(5) == 0 {
		form = overRows[m.IntN(len(overRows))]
	}
	outer := "SELECT (" + m.fill(form, 1+m.IntN(4), true) + ")::text FROM "
	if len(m.inner) == 0 || strings.Contains(outer, "to_jsonb(o)") {
		return outer + `"order" o, LATERAL (SELECT ` + strings.Join(m.inner, ", ") + ") l"
	}
	inner := "SELECT *, " + strings.Join(m.inner, ", ") + ` FROM "order" o`
	if m.IntN(2) == 0 {
		return "WITH w AS (" + inner + ") " + outer + "w"
	}
	return outer + "(" + inner + ") s"
}

// RunRandomExpressions has the server compute each expression's text, and the statement that it came from.
func RunRandomExpressions(t *testing.T, dsn string, statements int) {
	s, binder := connect(t, dsn)
	s.exec(t, valuesSchema)
	values := func(query string) ([]string, error) {
		rows, _ := s.conn.Query(t.Context(), "SELECT COALESCE(v, 'null') FROM ("+query+") q(v)", pgx.QueryExecModeSimpleProtocol)
		found, err := pgx.CollectRows(rows, pgx.RowTo[string])
		slices.Sort(found)
		return found, err
	}
	compared := 0
	for seed := range uint64(statements) {
		query := (&formMaker{Rand: rand.New(rand.NewPCG(seed, 18))}).query()
		want, err := values(query)
		if err != nil { // It overflows, or its types do not fit.
			continue
		}
		bound, err := binder.Bind(t.Context(), "INSERT INTO result "+query)
		must(t, err)
		text := extract(t, bound.Writes[0].Plan).Targets[0].Expressions["v"]
		if strings.HasSuffix(text, "[cut]") {
			continue
		}
		if got, err := values("SELECT " + text + ` FROM "order"`); err != nil || !slices.Equal(got, want) {
			t.Errorf("seed %d: %s\nbecame %s\nwhich gives %q (%v), and not %q", seed, query, text, got, err, want)
		}
		compared++
	}
	if t.Logf("compared %d of %d", compared, statements); compared < statements*3/4 {
		t.Error("too few statements ran")
	}
}
