package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/inventory"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A Run is the trial of a routine's body for one caller, and for one trigger if it is a trigger's.
type Run struct {
	Definition *routine.Definition
	Trigger    *pgtree.Trigger
	// Block is the subject whose text this is, for a DO or a CALL.
	Block *Subject
	// Called says that a known statement or a trigger leads to it.
	Called bool
	Steps  []*Step
	// Named is what it names outside its statements' trees, as with NEW.total or orders.id%TYPE.
	Named Uses

	caller  caller
	columns []routine.ColumnUse
	// callers and subjects are what calls it directly.
	callers  []*Run
	subjects []*Subject
}

// A Step is one statement or expression of a routine.
type Step struct {
	*Outcome
	Line int
	Text string
	// Gap says why it may name more than is shown, and GapNames are the relations for which that holds.
	Gap      string
	GapNames []string
	// Into holds, in order, the columns that go into variables by their position.
	// Variables is how many of those there are, a whole row counting as one.
	Into      []pgtree.Referent
	Variables int
}

// Likeness is the greater, the more alike the callers of two runs are. The search path counts most.
func (r *Run) Likeness(other *Run) (likeness int) {
	if r.caller.path == other.caller.path {
		likeness += 2
	}
	if r.caller.role == other.caller.role {
		likeness++
	}
	return likeness
}

// Subjects returns the statements that lead to a run, by way of any others.
func (r *Run) Subjects() []*Subject {
	var subjects []*Subject
	seen := map[*Run]bool{r: true}
	for queue := []*Run{r}; len(queue) > 0; queue = queue[1:] {
		subjects = append(subjects, queue[0].subjects...)
		for _, caller := range queue[0].callers {
			if !seen[caller] {
				seen[caller], queue = true, append(queue, caller)
			}
		}
	}
	return subjects
}

type runKey struct {
	routine pgtree.OID
	trigger *pgtree.Trigger
	caller  caller
}

// routineServer binds a routine's statements with every privilege. Each is then tried as its own role.
type routineServer struct{ *Trial }

func (s routineServer) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return s.box.Catalog().Query(ctx, sql, args...)
}

func (s routineServer) Describe(
	ctx context.Context, path, sql string, types []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	described, err := s.binding.describe(ctx, caller{path: path}, sql, types)
	return described.tree, described.StatementDescription, err
}

func (t *Trial) loadRoutines(ctx context.Context) (err error) {
	t.binder = routine.NewBinder(routineServer{t})
	all, err := routine.LoadDefinitions(ctx, t.box.Catalog(), nil)
	if err != nil {
		return err
	}
	t.routines = map[pgtree.OID]*routine.Definition{}
	for _, d := range all {
		if part := t.Inventory.Routine(d.OID); part != nil && !part.Attached {
			t.definitions, t.routines[d.OID] = append(t.definitions, d), d
		}
	}
	triggers, err := routine.LoadTriggers(ctx, t.box.Catalog(), nil)
	disabled := map[pgtree.OID]bool{}
	for _, part := range t.Inventory.Parts {
		disabled[part.OID] = part.Disabled
	}
	t.triggers = map[pgtree.OID][]*pgtree.Trigger{}
	for i, trigger := range triggers {
		for _, table := range t.tablesOf(&trigger) {
			if !disabled[trigger.OID] {
				t.triggers[table.OID] = append(t.triggers[table.OID], &triggers[i])
			}
		}
	}
	return err
}

// tablesOf returns the tables for whose rows a trigger fires: its own, and that one's partitions.
func (t *Trial) tablesOf(trigger *pgtree.Trigger) []*inventory.Relation {
	family := t.Inventory.Family(trigger.Table)
	if len(family) > 0 && family[0].Kind != inventory.PartitionedTable {
		return family[:1]
	}
	return family
}

// reach tries the routines that a statement calls and the triggers that it fires.
func (t *Trial) reach(ctx context.Context, o *Outcome, c caller, called bool) (reached []*Run, err error) {
	var keys []runKey
	for _, oid := range o.Functions {
		keys = append(keys, runKey{oid, nil, c})
	}
	fire := func(table pgtree.OID, fires func(*pgtree.Trigger) bool) {
		for _, member := range t.Inventory.Family(table) {
			for _, trigger := range t.triggers[member.OID] {
				if key := (runKey{trigger.Function, trigger, c}); fires(trigger) && !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
			}
		}
	}
	for _, write := range o.Demands.Writes {
		fire(write.Relation, func(trigger *pgtree.Trigger) bool {
			return trigger.Insert && write.Command == pgtree.Insert || trigger.Update && write.Command == pgtree.Update ||
				trigger.Delete && write.Command == pgtree.Delete
		})
	}
	for _, table := range o.truncates {
		fire(table, func(trigger *pgtree.Trigger) bool { return trigger.Truncate })
	}
	for _, key := range keys {
		run, err := t.runOf(ctx, key, called)
		if err != nil {
			return nil, err
		}
		if run != nil {
			reached = append(reached, run)
		}
	}
	return reached, nil
}

// runOf tries a routine, unless that has been done for the same caller. It returns nil for an extension's.
func (t *Trial) runOf(ctx context.Context, key runKey, called bool) (*Run, error) {
	d := t.routines[key.routine]
	switch {
	case d == nil && key.trigger == nil:
		return nil, nil
	case d == nil:
		d = &routine.Definition{OID: key.routine, Language: "internal"}
	case d.SecurityDefiner:
		key.caller = t.callerFor(t.box.Original(d.Owner), key.caller.path)
	}
	if run := t.runs[key]; run != nil {
		return run, nil
	}
	run := &Run{Definition: d, Trigger: key.trigger, Called: called, caller: key.caller}
	t.runs[key] = run
	return run, t.tryRun(ctx, run)
}

func (t *Trial) tryRun(ctx context.Context, run *Run) error {
	t.Runs = append(t.Runs, run)
	d, err := t.withText(ctx, run.Definition)
	if err != nil {
		return err
	}
	c := run.caller
	c.path = cmp.Or(d.SearchPath, c.path)
	bound, err := t.binder.Bind(ctx, d, routine.Options{Trigger: run.Trigger, SearchPath: c.path})
	if err != nil {
		return err
	}
	run.columns, run.Named = bound.Columns, Uses{}
	for _, use := range bound.Columns {
		if column := t.Inventory.Relation(use.Relation).ColumnAt(use.Attnum); column != nil {
			key := Column{use.Relation, column.Name}
			run.Named[key] = run.Named[key] || use.How != lineage.Star
		}
	}
	// The binder also knows calls that no tree shows, as that of a procedure.
	others := t.newOutcome("")
	others.Bound, others.Functions = true, slices.Concat(bound.Calls, d.Parts)
	if err := t.checkPrivileges(ctx, others, c); err != nil {
		return err
	}
	variables := variablesByLine(d)
	for _, statement := range bound.Statements {
		step, err := t.tryStep(ctx, c, statement)
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", d.Label(), statement.Line, err)
		}
		if step.Variables = variables[statement.Line]; step.Variables > 0 && statement.Positional {
			for _, field := range statement.Results {
				step.Into = append(step.Into, pgtree.Referent{Relation: field.Table, Attnum: field.Attnum})
			}
		}
		run.Steps = append(run.Steps, step)
	}
	if err := t.checkConduct(ctx, d, bound.Statements, run.Steps, others); err != nil {
		return err
	}
	run.Steps = append(run.Steps, &Step{Outcome: others, Line: 1})
	for _, step := range run.Steps {
		reached, err := t.reach(ctx, step.Outcome, c, run.Called)
		if err != nil {
			return err
		}
		for _, callee := range reached {
			callee.callers = append(callee.callers, run)
		}
	}
	return nil
}

// withText gives a body in the standard form its text back, since the tree that the catalog holds cannot be planned.
func (t *Trial) withText(ctx context.Context, d *routine.Definition) (*routine.Definition, error) {
	if d.Atomic == "" {
		return d, nil
	}
	body, err := t.ask(ctx, question{sql: "SELECT pg_get_function_sqlbody($1) WHERE $2::text IS NOT NULL", oid: d.OID})
	spelled := *d
	spelled.Atomic, spelled.Source = "", strings.TrimSuffix(strings.TrimPrefix(body, "BEGIN ATOMIC"), "END")
	if value, isExpression := strings.CutPrefix(body, "RETURN "); isExpression {
		spelled.Source = "SELECT " + value
	}
	return &spelled, err
}

// variablesByLine counts the variables that take the row of each statement with an INTO, or of a loop's query.
func variablesByLine(d *routine.Definition) map[int]int {
	variables := map[int]int{}
	if body, err := routine.Parse(d); err == nil && !d.IsCompiled() {
		body.Root.Walk(func(n *routine.Node) {
			if n.Kind == routine.Run && len(n.Into) > 0 {
				variables[n.SQL.Line] = len(n.Into)
			} else if n.Kind == routine.Open && n.SQL != nil {
				variables[n.SQL.Line] = 1
			}
		})
	}
	return variables
}

func (t *Trial) tryStep(ctx context.Context, c caller, s *routine.Statement) (step *Step, err error) {
	step = &Step{Line: s.Line, Text: s.Text, Gap: s.Gap, GapNames: s.Named}
	q := query{sql: s.SQL, types: s.ParameterTypes, parameters: s.ParameterColumns(), kept: s.Positional}
	utility := statistics.Statement{}
	if s.Utility && s.Err == nil && s.Gap == "" {
		utility = statistics.Unwrap(s.Text)
	}
	switch {
	case utility.Kind == statistics.Copy || utility.Kind == statistics.Tables:
		step.Outcome, err = t.tryUtility(ctx, c, &utility)
	case s.Tree != nil && !s.Utility && len(s.Tree.Relations())+len(s.Tree.Functions()) > 0:
		step.Outcome, err = t.tryQuery(ctx, c, q)
	case s.Tree != nil:
		step.Outcome = t.newOutcome(s.SQL)
		err = t.record(step.Outcome, q, description{tree: s.Tree})
		if err == nil {
			err = t.checkPrivileges(ctx, step.Outcome, c)
		}
	default:
		step.Outcome = t.newOutcome(s.SQL)
		step.Bound = s.Err == nil && s.Gap == ""
	}
	if err != nil {
		return nil, err
	}
	// Only the binder knows the routine's own tables and its search path as it goes, so on names its word counts.
	step.Faults = slices.DeleteFunc(step.Faults, func(f Fault) bool { return f.Stage == Binding })
	return step, t.fail(step.Outcome, Binding, s.Err)
}

// tryUnreached tries each trigger and each routine that has no run yet, with every privilege.
func (t *Trial) tryUnreached(ctx context.Context, earlier *Trial) error {
	paths := map[string]string{}
	if earlier != nil { // Its caller may be what broke, and its names mean the same only under the same path.
		for _, run := range slices.Backward(earlier.Runs) {
			if run.Called {
				paths[run.Definition.Label()] = run.caller.path
			}
		}
	}
	tried := map[runKey]bool{}
	counted := 0
	try := func(oid pgtree.OID, trigger *pgtree.Trigger) error {
		for ; counted < len(t.Runs); counted++ {
			tried[runKey{routine: t.Runs[counted].Definition.OID, trigger: t.Runs[counted].Trigger}] = true
		}
		if tried[runKey{routine: oid, trigger: trigger}] {
			return nil
		}
		d := cmp.Or(t.routines[oid], &routine.Definition{})
		usual, err := t.pathOf(ctx, t.box.Original(d.Owner))
		if err != nil {
			return err
		}
		path := cmp.Or(paths[d.Label()], catalog.JoinPath(append(catalog.SplitPath(usual), d.Schema)))
		_, err = t.runOf(ctx, runKey{oid, trigger, caller{path: path}}, trigger != nil)
		return err
	}
	for _, table := range slices.Sorted(maps.Keys(t.triggers)) {
		for _, trigger := range t.triggers[table] {
			if err := try(trigger.Function, trigger); err != nil {
				return err
			}
		}
	}
	for _, d := range t.definitions {
		if d.IsTrigger() || d.IsCompiled() {
			continue
		}
		if err := try(d.OID, nil); err != nil {
			return err
		}
	}
	return nil
}
