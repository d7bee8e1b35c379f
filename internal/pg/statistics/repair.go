package statistics

// The statistics keep a statement with $1, $2... in place of its literals, and so
// lose their types. Most such texts bind once each hole holds NULL. But in
//
//	SELECT sum(CASE WHEN paid THEN $1 ELSE $2 END) FROM orders
//
// two NULLs make text, which has no sum. So when the server refuses a text, other
// values are tried in the holes nearest to where it points, until it accepts one.
// The values decide nothing but types: the columns are those of the original.

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/sqltext"
)

const (
	// maxProbes bounds the work on one text, and maxProbesPerFault that on one error in it.
	maxProbes         = 300
	maxProbesPerFault = 60
	// maxSuspects is how many holes are tried for one error.
	maxSuspects = 12
)

// Repair returns a text without parameters that probe accepts, for a query whose
// literals are $n, as in pg_stat_statements, or ?, as sqltext.Redact leaves them.
// Only a *pgconn.PgError from probe can be mended. If none helps, Repair returns
// the error that it could not get past, with the text to which that belongs.
func Repair(sql string, probe func(sql string) error) (string, error) {
	best := newTemplate(sql).repair(probe)
	return best.sql, best.err
}

func (t *template) repair(probe func(sql string) error) attempt {
	s := &search{template: t, probe: probe, seen: map[fault]bool{}}
	fills := make([]fill, len(s.holes))
	for i, h := range s.holes {
		fills[i] = h.first
	}
	best := s.try(fills)
	s.seen[best.fault] = true
	// An attempt that fails in a new way is a lead. Those that got further in the text are followed first.
	for leads := []attempt{best}; len(leads) > 0 && mendable(best.err) && s.probes < maxProbes; {
		lead := leads[len(leads)-1]
		found, advanced := s.mend(lead)
		leads = append(leads[:len(leads)-1], found...)
		if advanced {
			best = found[len(found)-1]
		}
	}
	return best
}

type search struct {
	*template
	probe  func(sql string) error
	probes int
	seen   map[fault]bool
	// copies lists the holes by their surroundings, once that is needed.
	copies map[string][]int
}

// An attempt is one way to fill all the holes, with the server's answer.
type attempt struct {
	fills []fill
	sql   string
	err   error
	fault fault
}

// A fault is an error's code, and the index of the token that it points to, or -1.
type fault struct {
	code  string
	token int
	// message tells apart the errors of one place, as for each column of a comparison of rows.
	message string
}

// The server's codes for errors.
const (
	syntaxError       = "42601"
	groupingError     = "42803"
	invalidReference  = "42P10"
	undefinedTable    = "42P01"
	undefinedColumn   = "42703"
	undefinedFunction = "42883"
	undefinedObject   = "42704"
	undefinedSchema   = "3F000"
	ambiguousColumn   = "42702"
	ambiguousFunction = "42725"
	notPermitted      = "42501"
)

// mendable reports whether other values may do away with an error.
func mendable(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !IsRefusal(err) {
		return false
	}
	return !slices.Contains([]string{undefinedTable, undefinedColumn, undefinedSchema, ambiguousColumn, notPermitted},
		refusal.Code)
}

// IsRefusal reports whether the server refused a statement for what it says, and would again.
// Any other error, such as a lock that was not granted in time, says nothing about the statement.
func IsRefusal(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(refusal.Code) < 2 {
		return false
	}
	// The classes: connection, transaction state, rollback, resources, operator, system.
	return !slices.Contains([]string{"08", "25", "40", "53", "57", "58"}, refusal.Code[:2]) && refusal.Code != "55P03"
}

func (s *search) try(fills []fill) attempt {
	s.probes++
	rendered := s.render(fills)
	a := attempt{fills: fills, sql: rendered.sql, err: s.probe(rendered.sql)}
	if refusal, ok := errors.AsType[*pgconn.PgError](a.err); ok {
		a.fault = fault{refusal.Code, rendered.tokenAt(int(refusal.Position)), refusal.Message}
	}
	return a
}

// mend returns the attempts that fail otherwise than from does. If advanced, the last of them got further.
func (s *search) mend(from attempt) (leads []attempt, advanced bool) {
	changes := s.changes(from)
	for _, change := range changes[:min(len(changes), maxProbesPerFault, maxProbes-s.probes)] {
		fills := slices.Clone(from.fills)
		for _, h := range change.holes {
			fills[h] = change.fill
		}
		if slices.Equal(fills, from.fills) {
			continue
		}
		next := s.try(fills)
		if !mendable(next.err) {
			return append(leads, next), true
		}
		if s.seen[next.fault] || next.fault.code == syntaxError && from.fault.code != syntaxError {
			continue
		}
		s.seen[next.fault] = true
		// An error next to a changed hole is most likely of that change's making.
		last := s.holes[slices.Max(change.holes)].token
		if from.fault.code == syntaxError && next.fault.code != syntaxError ||
			next.fault.token > max(from.fault.token, last+1) {
			return append(leads, next), true
		}
		leads = slices.Insert(leads, 0, next)
	}
	return leads, false
}

// A change puts one fill in some holes.
type change struct {
	holes []int
	fill  fill
}

// changes lists what to try for an attempt's error, the likeliest first.
func (s *search) changes(from attempt) []change {
	switch from.fault.code {
	case syntaxError:
		return s.syntaxChanges(from.fault.token)
	case groupingError, invalidReference:
		return s.groupingChanges(from)
	}
	suspects := s.suspects(from.fault.token)
	if from.fault.code == undefinedFunction && !s.takesHole(from.fault.token) {
		suspects = suspects[:min(len(suspects), maxSuspects/2)]
	}
	// Near holes get the unlikely values before far ones get the likely.
	type ranked struct {
		change
		rank int
	}
	var all []ranked
	for nearness, h := range suspects {
		for likelihood, value := range valuesFor(from.err) {
			rank := (nearness + 1) * (likelihood + 1)
			if copies := s.copiesOf(h); len(copies) > 1 {
				all = append(all, ranked{change{copies, fill{text: value}}, rank})
			}
			all = append(all, ranked{change{[]int{h}, fill{text: value}}, rank})
		}
	}
	// A fix to one of several alike columns leaves the error as it was.
	for likelihood, value := range valuesFor(from.err)[:2] {
		all = append(all, ranked{change{suspects, fill{text: value}}, maxSuspects/2 + likelihood})
	}
	if from.fault.code == ambiguousFunction {
		all = append(all, ranked{change{s.bareOperands(from), fill{text: "1"}}, 0})
	}
	all = slices.DeleteFunc(all, func(r ranked) bool { return len(r.holes) == 0 })
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	changes := make([]change, len(all))
	for i := range all {
		changes[i] = all[i].change
	}
	return changes
}

// bareOperands returns the first hole of each sum or product that has only NULLs, as in 60 * 60.
func (s *search) bareOperands(from attempt) (holes []int) {
	for i := 1; i < len(s.holes); i++ {
		if left := s.holes[i-1].token; s.holes[i].token == left+2 && s.at(left+1).IsAny("+", "-", "*", "/", "%") &&
			from.fills[i-1] == null && from.fills[i] == null {
			holes = append(holes, i-1)
		}
	}
	return holes
}

// takesHole reports whether a hole stands right next to a token, or first among its arguments.
func (s *search) takesHole(token int) bool {
	return slices.ContainsFunc(s.holes, func(h hole) bool { return h.token >= token-1 && h.token <= token+2 })
}

// syntaxChanges are for a place where the grammar wants a certain form of literal.
func (s *search) syntaxChanges(token int) []change {
	var changes []change
	for i, h := range s.holes {
		if h.literal || h.token != token && h.token != token-1 {
			continue
		}
		if s.at(h.token - 1).IsName() { // It may be a literal of a type, as in shop.mood 'glad'.
			length := 1
			for s.at(h.token-length-1).Is(".") && s.at(h.token-length-2).IsName() {
				length += 2
			}
			changes = append(changes, change{[]int{i}, s.cast(h.token, length)})
		}
		for _, value := range []string{"NULL::text", "1", "'$'", "NFC"} {
			changes = append(changes, change{[]int{i}, fill{text: value}})
		}
	}
	return changes
}

// groupingChanges make an expression equal to its copy in GROUP BY or DISTINCT ON again.
// PostgreSQL 18 leaves the literals in one of the two.
func (s *search) groupingChanges(from attempt) []change {
	var changes []change
	var all []int
	for i, h := range s.holes {
		if copies := s.copiesOf(i); from.fills[i] != null && from.fills[i].absorbs == 0 && len(copies) > 1 {
			changes = append(changes, change{copies, from.fills[i]})
		}
		if h.literal && s.firstFill(h.token) == null {
			all = append(all, i)
		}
	}
	if len(all) > 0 {
		changes = slices.Insert(changes, 0, change{all, null})
	}
	return changes
}

// suspects returns the holes whose type may be at fault, the nearest to a token first.
func (s *search) suspects(token int) []int {
	var suspects []int
	for i, h := range s.holes {
		const longestOperator = 3
		isNear := h.token >= token-1 && h.token <= token+longestOperator
		mayMistype := isNear || s.standsAlone(h) || s.isSubtracted(h) || token < 0
		if mayMistype && (h.literal || h.first == null || h.first.text == "(NULL)") {
			suspects = append(suspects, i)
		}
	}
	distance := func(i int) int {
		h := s.holes[i]
		if h.literal || !s.standsAlone(h) && token < 0 {
			return len(s.tokens) + h.token
		}
		return max(h.token-token, token-h.token)
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	// An error about a column of a subquery stands far from the hole that made the column.
	if named := s.holesNamed(token); len(named) > 0 {
		suspects = append(named, slices.DeleteFunc(suspects, func(i int) bool { return slices.Contains(named, i) })...)
	}
	return suspects[:min(len(suspects), maxSuspects)]
}

// holesNamed returns the holes that are results under a name which stands near a token.
func (s *search) holesNamed(token int) []int {
	var named []int
	for i, h := range s.holes {
		alias := s.at(h.token + 1)
		if alias.Is("as") {
			alias = s.at(h.token + 2)
		}
		if listed, ok := s.valuesAlias(h); ok {
			alias = listed
		}
		if !s.standsAlone(h) || !alias.IsName() || alias.IsAny(connectives...) {
			continue
		}
		for near := token - 3; near <= token+4; near++ {
			if s.at(near).IsName() && s.at(near).Value() == alias.Value() && near != h.token+1 && near != h.token+2 {
				named = append(named, i)
				break
			}
		}
	}
	return named
}

// valuesAlias returns the name that (VALUES (1, 2), ...) AS v (a, b) gives to a hole of its first row.
func (t *template) valuesAlias(h hole) (sqltext.Token, bool) {
	start, place := h.token, 0
	for ; t.at(start-1).Is(",") && t.at(start-2).Kind != sqltext.Symbol; start -= 2 {
		place++
	}
	if !t.at(start-1).Is("(") || !t.at(start-2).Is("values") || !t.at(start-3).Is("(") {
		return sqltext.Token{}, false
	}
	c := sqltext.NewCursor(t.sql[t.at(start-3).Offset:])
	c.Group()
	c.Take("as")
	c.Next()
	list, _ := c.Group()
	return list.PeekAt(2 * place), true
}

// copiesOf returns a hole and all that have the same surroundings.
func (s *search) copiesOf(h int) []int {
	if s.copies == nil {
		s.copies = map[string][]int{}
		for i, other := range s.holes {
			s.copies[s.surroundings(other)] = append(s.copies[s.surroundings(other)], i)
		}
	}
	return s.copies[s.surroundings(s.holes[h])]
}

// commonValues are tried in any hole. Each has the words by which an error would name its type.
var commonValues = [][2]string{
	{"1", "integer"}, {"NULL::text", ""}, {"NULL::text[]", "text[]"}, {"NULL::int[]", "integer[]"}, {"1.0", "numeric"},
	{"NULL::timestamptz", "timestamp"}, {"NULL::date", "date"}, {"NULL::interval", "interval"}, {"true", "boolean"},
	{"NULL::jsonb", "jsonb"}, {"NULL::uuid", "uuid"}, {"NULL::json", "json"}, {"NULL::bytea", "bytea"},
	{"NULL::time", "time with"}, {"NULL::inet", "inet"}, {"NULL", ""},
}

// valuesFor puts first the types that an error names, as "operator does not exist: uuid = text" does.
func valuesFor(err error) []string {
	var named, others []string
	message := err.Error()
	for _, value := range commonValues {
		if value[1] != "" && strings.Contains(message, " "+value[1]) {
			named = append(named, value[0])
		} else {
			others = append(others, value[0])
		}
	}
	for _, match := range otherType.FindAllStringSubmatch(message, -1) {
		named = append(named, "NULL::"+cmp.Or(match[1:]...))
	}
	return append(named, others...)
}

// otherType finds the type that text does not fit, such as an enum, in an English message.
var otherType = regexp.MustCompile(
	`is of type ([\w.]+(?:\[\])?) but|: ([\w.]+) \S+ text |: text \S+ ([\w.]+) |` +
		`types (?:text and ([\w.]+)|([\w.]+) and text) `)
