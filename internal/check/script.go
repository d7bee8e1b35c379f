package check

import (
	"slices"

	"headwater/internal/check/inventory"
	"headwater/internal/check/migration"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A script is the text of a change. It is read only for what it names: what it does, the server has shown.
type script struct {
	steps []namingStep
	// drops are those that it spells out, and cascades says that any of them may take others with it.
	drops    map[drop]bool
	cascades bool
}

type namingStep struct {
	migration.Step
	// words are sorted.
	words []string
	// alters says that it is of a sort that can take something away.
	alters bool
}

// A drop names one object. schema is empty where the text leaves it out, and table where it has none.
type drop struct {
	kind                lineage.DependentKind
	schema, table, name string
}

func newScript(scripts []migration.Script) script {
	s := script{drops: map[drop]bool{}}
	for _, step := range stepsOf(scripts) {
		words, c := sqltext.PossibleNames(step.Text), sqltext.NewCursor(step.Text)
		s.steps = append(s.steps, namingStep{step, words, c.Peek().IsAny("alter", "drop", "revoke", "do")})
		s.cascades = s.cascades || containsAll(words, []string{"cascade", "drop"}) ||
			containsAll(words, []string{"owned", "drop"})
		s.addDrops(step.Text, maxQuoting)
	}
	return s
}

// maxQuoting reaches a statement that a DO block runs with EXECUTE.
const maxQuoting = 2

var droppedKinds = map[string]lineage.DependentKind{
	"view": lineage.ViewDependent, "trigger": lineage.TriggerDependent, "policy": lineage.PolicyDependent,
	"rule": lineage.RuleDependent, "function": lineage.RoutineDependent, "procedure": lineage.RoutineDependent,
	"routine": lineage.RoutineDependent, "aggregate": lineage.RoutineDependent, "column": lineage.GeneratedDependent,
}

func (s *script) addDrops(sql string, quoting int) {
	var altered []string
	for c := sqltext.NewCursor(sql); !c.Done(); {
		switch token := c.Next(); {
		case token.Kind == sqltext.String && quoting > 0:
			s.addDrops(token.Value(), quoting-1)
		case token.Is("alter") && c.Take("table"):
			c.Take("if", "exists")
			c.Take("only")
			altered = c.Names(".")
		case token.Is("drop"):
			s.addDrop(*c, altered)
		}
	}
}

// addDrop reads what follows a DROP. altered is the table of the ALTER TABLE in which it may stand.
func (s *script) addDrop(c sqltext.Cursor, altered []string) {
	c.Take("materialized")
	kind, spelled := droppedKinds[c.Peek().Value()]
	if spelled {
		c.Next()
	} else {
		kind = lineage.GeneratedDependent // The word COLUMN may be left out.
	}
	c.Take("if", "exists")
	for more := true; more; more = c.Take(",") && kind != lineage.GeneratedDependent {
		home, d := c.Names("."), drop{kind: kind}
		c.Group()
		if kind != lineage.ViewDependent && kind != lineage.RoutineDependent && len(home) > 0 {
			if d.name, home = home[0], altered; c.Take("on") {
				home = c.Names(".")
			}
		}
		for _, part := range home {
			d.schema, d.table = d.table, part
		}
		s.drops[d] = true
	}
}

// dropsByName reports whether the change spells out that a part is to go.
func (s *script) dropsByName(part *inventory.Part) bool {
	d := drop{kind: part.Kind, table: part.Home.Name, name: part.Name}
	if part.Kind == lineage.RoutineDependent {
		d.name = ""
	}
	inSchema := d
	inSchema.schema = part.Home.Schema
	return s.drops[d] || s.drops[inSchema]
}

// locate returns the place of the step that most likely did something to what the words name: of
// those with the most telling words the last, since earlier ones tend to prepare for it.
func (s *script) locate(words []string) (file string, line int) {
	best := 0
	for _, step := range s.steps {
		score := 0
		for i, word := range words {
			if _, found := slices.BinarySearch(step.words, word); found {
				score += 2 * (len(words) - i)
			}
		}
		if score > 0 && step.alters || len(s.steps) == 1 {
			score++
		}
		if score > 0 && score >= best {
			best, file, line = score, step.File, step.Line
		}
	}
	return file, line
}
