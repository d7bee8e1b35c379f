package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/trial"
	"headwater/internal/pg/dbt"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A projectJudge judges the nodes of a dbt project, as they would be built.
type projectJudge struct {
	*rehearsal
	nodes *dbt.Binder
	// failures holds the cause of each model that fails.
	failures map[*dbt.Node]cause
	// byRelation holds each node under its relation, as it would be and as it is built.
	byRelation map[pgtree.OID]*dbt.Bound
}

func (r *rehearsal) judgeProject(ctx context.Context, nodes *dbt.Binder, bound []*dbt.Bound) error {
	j := &projectJudge{rehearsal: r, nodes: nodes, failures: map[*dbt.Node]cause{}, byRelation: map[pgtree.OID]*dbt.Bound{}}
	parents := map[*dbt.Bound][]*dbt.Bound{}
	for _, node := range bound {
		var err error
		if parents[node], err = nodes.Parents(ctx, node.Node); err != nil {
			return err
		}
		j.judgeFailure(node, parents[node])
		if node.OID != 0 && node.Kind != dbt.Source {
			j.byRelation[node.OID], j.byRelation[cmp.Or(nodes.BuiltAs(node.Node), node.OID)] = node, node
		}
	}
	skipped, built := 0, 0
	for _, node := range bound {
		c, restsOnFailure := j.failureAbove(node, parents, map[*dbt.Bound]bool{})
		switch {
		case restsOnFailure && node.Kind == dbt.Exposure:
			j.find(Breaks, c, dependentOfNode(node), "it rests on what fails")
		case restsOnFailure:
			skipped++
		default:
			j.judgeGap(node, parents[node])
			j.judgeUncompiled(node, parents[node])
			j.judgeValues(node, parents[node])
		}
		if node.Built != nil && node.Kind != dbt.Source {
			built++
		}
	}
	j.judgeRemoved()
	j.judgeSelection()
	if built == 0 && len(j.deployed) == 0 {
		j.judgeTarget(bound)
	}
	j.addProjectNotes(len(bound), built, skipped)
	return nil
}

func dependentOfNode(node *dbt.Bound) dependent {
	d := dependent{kind: node.DependentKind(), name: node.ID, version: node.Version()}
	if node.IsRelation() {
		d.schema = node.Table().Schema
	}
	return d
}

// isAsBefore reports whether a node could not be bound before the change either, and has not been edited.
func (j *projectJudge) isAsBefore(node *dbt.Bound) bool {
	was, known := j.deployed[node.ID]
	return known && was.hadGaps && was.version == node.Version()
}

// judgeFailure leaves out a node below one that fails, which dbt skips, and an ephemeral model,
// which fails in its readers.
func (j *projectJudge) judgeFailure(node *dbt.Bound, parents []*dbt.Bound) {
	if node.Err == nil || node.Blocked != nil || node.Kind == dbt.Model && !node.IsRelation() {
		return
	}
	fault := trial.Fault{Message: node.Err.Error()}
	if refusal, ok := errors.AsType[*pgconn.PgError](node.Err); ok {
		fault = trial.Fault{Code: refusal.Code, Message: refusal.Message}
	}
	c, found := j.causeAmong(parents, strings.FieldsFunc(fault.Message, isPunctuation), node.SQL)
	if !found {
		c = j.causeOfNode(node, "", "does not build")
	}
	switch {
	case fault.Code == trial.NotPermitted:
		c = j.causeOfNode(node, "", "cannot be bound")
		c.advice = "The role of --source needs USAGE on the schemas of the project's sources."
		j.find(Unknown, c, dependentOfNode(node), fault.Message)
	case found || !j.isAsBefore(node):
		j.find(Breaks, c, dependentOfNode(node), withoutValues(fault))
		if node.Kind != dbt.Test {
			j.failures[node.Node] = c
		}
	}
}

func (j *projectJudge) causeOfNode(node *dbt.Bound, column, happens string) cause {
	c, subject := cause{column: column, file: node.Path}, node.ID
	if node.IsRelation() {
		c.object, subject = j.object(nameOfNode(node.Node)), nameOfNode(node.Node).String()
	}
	if column != "" {
		subject += "." + lineage.QuoteName(column)
	}
	c.sentence = subject + " " + happens
	return c
}

// causeAmong returns a column that the parents lose or retype: one that is quoted, or else one that a text names.
func (j *projectJudge) causeAmong(parents []*dbt.Bound, quoted []string, sql string) (c cause, found bool) {
	words := sqltext.PossibleNames(sql)
	for _, parent := range parents {
		for _, changed := range j.changedColumns(parent) {
			if slices.Contains(quoted, changed.column) {
				return changed, true
			}
			if !found && (sql == "" || containsAll(words, []string{changed.column})) {
				c, found = changed, true
			}
		}
	}
	return c, found
}

// changedColumns returns a cause for each column that a node loses or retypes.
func (j *projectJudge) changedColumns(node *dbt.Bound) (causes []cause) {
	s := reshapingOf(node)
	if node.Built == nil && node.Tree != nil { // It was never built, but may have been deployed.
		for _, name := range slices.Sorted(maps.Keys(j.deployed[node.ID].digests.Columns)) {
			if !slices.ContainsFunc(node.Columns, func(c dbt.Column) bool { return c.Name == name }) {
				s.dropped = append(s.dropped, dbt.Column{Name: name})
			}
		}
	}
	for _, column := range s.dropped {
		causes = append(causes, j.causeOfNode(node, column.Name, "is dropped"))
	}
	for _, column := range s.retyped {
		causes = append(causes, j.causeOfNode(node, column.Name, "changes to "+column.Type))
	}
	return causes
}

// failureAbove returns the cause for which a model upstream of a node fails.
func (j *projectJudge) failureAbove(
	node *dbt.Bound, parents map[*dbt.Bound][]*dbt.Bound, seen map[*dbt.Bound]bool,
) (cause, bool) {
	for _, parent := range parents[node] {
		if c, fails := j.failures[parent.Node]; fails {
			return c, true
		}
		if !seen[parent] && len(j.failures) > 0 {
			seen[parent] = true
			if c, fails := j.failureAbove(parent, parents, seen); fails {
				return c, true
			}
		}
	}
	return cause{}, false
}

// judgeGap covers a node whose reads are unknown, such as a Python model, where a parent loses or retypes a column.
func (j *projectJudge) judgeGap(node *dbt.Bound, parents []*dbt.Bound) {
	gap := node.Gap
	if _, fails := j.failures[node.Node]; fails || node.Err != nil && node.Blocked == nil && !j.isAsBefore(node) {
		return
	}
	if gap == "" && node.WritingHooks != "" {
		gap, parents = "it has a hook that writes, and dbt compiles no hook", append(slices.Clone(parents), node)
	}
	if gap == "" {
		return
	}
	if c, found := j.causeAmong(parents, nil, ""); found {
		j.find(Unknown, c, dependentOfNode(node), gap)
	} else if node.Err != nil && node.Blocked != nil && !j.isAsBefore(node) {
		j.find(Unknown, j.causeOfNode(node, "", "cannot be bound"), dependentOfNode(node), gap)
	}
}

// judgeUncompiled covers a column that is lost or retyped, and that a hook or an untaken branch spells.
func (j *projectJudge) judgeUncompiled(node *dbt.Bound, parents []*dbt.Bound) {
	for _, mention := range j.nodes.Mentions(node, parents) {
		if j.byRelation[mention.OID] == nil {
			continue
		}
		for _, c := range j.changedColumns(j.byRelation[mention.OID]) {
			if mention.Names(c.column) {
				j.find(Unknown, c, dependentOfNode(node), "a hook, or a branch that was not compiled, has that column's name")
			}
		}
	}
}

func (j *projectJudge) judgeValues(node *dbt.Bound, parents []*dbt.Bound) {
	if node.Kind == dbt.Exposure {
		for _, parent := range parents {
			for _, c := range j.changedColumns(parent) {
				j.find(Changes, c, dependentOfNode(node), "it rests on that model, and names no column")
			}
		}
		return
	}
	was, known := j.deployed[node.ID]
	if known && node.IsRelation() && node.Built == nil && was.table.Schema != node.Table().Schema {
		c := j.causeOfNode(node, "", "is deployed in the schema "+lineage.QuoteName(was.table.Schema))
		c.advice = "Run dbt compile with the target of the database that is checked."
		j.find(Unknown, c, dependentOfNode(node), "its readers there cannot be checked")
	}
	now := j.nodes.DigestsOf(node).Columns
	for _, column := range node.Columns {
		// A table that is kept also keeps a column that its model no longer gives, and new rows have null there.
		isKnown := now[column.Name] != "" || node.Tree != nil && node.Err == nil
		if old := was.digests.Columns[column.Name]; old != "" && isKnown && old != now[column.Name] {
			c, d := j.causeOfNode(node, "", "would hold other values"), dependentOfNode(node)
			c.column, d.own = column.Name, true
			j.find(Changes, c, d, "in "+lineage.QuoteName(column.Name))
		}
	}
}

// judgeRemoved tells of a model that has left the project. dbt leaves its table, so nothing fails.
func (j *projectJudge) judgeRemoved() {
	for _, id := range slices.Sorted(maps.Keys(j.deployed)) {
		kind, _, _ := strings.Cut(id, ".")
		if j.Project.Node(id) == nil && slices.Contains([]dbt.Kind{dbt.Model, dbt.Snapshot, dbt.Seed}, dbt.Kind(kind)) {
			d := dependent{kind: lineage.ModelDependent, name: id, own: true}
			j.find(Removes, cause{sentence: id + " is removed"}, d, "its relation stays, and is no longer kept up to date")
		}
	}
}

// findInProject adds a finding about how the project was compiled. Its ID is the same for each edit.
func (j *projectJudge) findInProject(subject, sentence, effect, advice string) {
	d := dependent{kind: ChangeKind, name: j.Project.Name, version: subject, own: true}
	j.find(Unknown, cause{sentence: sentence, advice: advice}, d, effect)
}

// judgeSelection covers the nodes that a compile left out, unless their files are known to be as they are deployed.
func (j *projectJudge) judgeSelection() {
	unseen := slices.DeleteFunc(j.Project.Uncompiled(), func(n *dbt.Node) bool {
		return n.Checksum.Value == j.deployed[n.ID].checksum && j.Deployed != nil && j.Deployed.Node(n.ID) != nil
	})
	if len(unseen) > 0 {
		j.findInProject("selection", "the manifest lacks the SQL of "+count(len(unseen), "node"),
			"an edit to one, such as "+unseen[0].ID+", would not be seen",
			"Run dbt compile without --select, or give --dbt-state.")
	}
}

// judgeTarget covers a project of which nothing is built, where the database has its models in another schema.
func (j *projectJudge) judgeTarget(bound []*dbt.Bound) {
	isSource := map[dbt.Name]bool{}
	for _, node := range bound {
		isSource[node.Table()] = isSource[node.Table()] || node.Kind == dbt.Source
	}
	for _, node := range bound {
		for _, schema := range j.nodes.SchemasOf(node.Table().Table) {
			if node.Kind == dbt.Model && node.IsRelation() && !isSource[dbt.Name{Schema: schema, Table: node.Table().Table}] {
				j.findInProject("target", "the project is compiled for schemas that have none of its models",
					"the readers of "+qualified(schema, node.Table().Table)+" are not checked",
					"Run dbt compile with the target of the database that is checked.")
				return
			}
		}
	}
}

func (j *projectJudge) addProjectNotes(nodes, built, skipped int) {
	j.report.note(Coverage, "Bound %s of the project %s.", count(nodes, "node"), j.Project.Name)
	if skipped > 0 {
		j.report.note(NotRun, "dbt would skip %s below what fails, which may break too.", count(skipped, "node"))
	}
	if len(j.deployed) == 0 {
		j.report.note(NotDeployed,
			"Which values would change is unknown. Run 'ingest dbt' on the deployed project, or give --dbt-state.")
	}
	if built == 0 {
		j.report.note(NotDeployed, "The database has none of the project's models, so no reader outside dbt was checked.")
	}
}
