package pgtree

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/lineage"
)

// Options say what a tree does not.
type Options struct {
	// Into is the table or view that takes the query's result. The tree may be
	// the CREATE statement's, or that of its query alone.
	Into OID
	// File is the path to which a COPY writes the query's result.
	File string
	// Nested says that the statement ran inside a function. Its parameters are
	// then variables, whose sources are unknown, and not a client's values.
	Nested bool

	// sites are the places in routines where it stands, if they are known.
	sites []site
	// filling is set for a step that names a table for its results.
	filling *Step
	// recursive is shared by the writes under one client's statement, if it is set.
	recursive map[*Routine]bool
}

// A Write is the plan of what one statement writes to one relation. Each
// relation has its own, because the filters of one say nothing of another.
type Write struct {
	// Target is the relation once views and partitions are resolved, or 0 for a file.
	Target OID
	Plan   *plan.Plan
	// Temporary says that the plan has no edges, and is there for Fill.
	Temporary bool
	// EveryRow says that it updates all the rows of a temporary table, so that
	// the columns which it sets lose their earlier sources.
	EveryRow bool
	// Unborn says that the target is a table that a routine would make. It goes by its name.
	Unborn bool
	// Placed says that a statement which was logged within a routine was found there, so that its values are followed.
	Placed bool
	// Routine, Line and Text place the statement, where it stands in a routine. Text holds its literals.
	Routine string
	Line    int
	Text    string

	oids []OID
}

// Lower returns a statement's writes: those of its CTEs, then its own. If one
// of them fails, the others are returned with the error.
func Lower(tree *Tree, catalog Catalog, options Options) ([]Write, error) {
	if tree.query().kind() != "QUERY" {
		return nil, errors.New("node tree: expected a query")
	}
	query := tree.innerQuery()
	job := job{catalog: catalog, options: options, query: query, scratch: scratches.Get().(*scratch)}
	defer job.scratch.release()
	for entry := range query.get("cteList").children() {
		job.lowerModification(entry.get("ctequery"), 0)
	}
	switch {
	case options.filling != nil:
		job.add(job.lowerFilling(options.filling))
	case options.Into != 0 && commandOf(query) != Select:
		job.add(LowerUnknown(options.Into, plan.CTAS, "the server did not show the query that filled the table", catalog))
	case options.Into != 0:
		job.add(job.lowerInto())
	case options.File != "" && commandOf(query) != Utility:
		job.add(job.lowerToFile())
	}
	job.lowerModification(query, 0)
	return job.writes, job.err
}

// LowerView returns the plan of a view or a materialized view. A temporary one
// has none: statements that read it follow its definition.
func LowerView(view OID, catalog Catalog) ([]Write, error) {
	table := catalog.Table(view)
	switch {
	case table == nil:
		return nil, &UnknownTargetError{view}
	case table.Relation.Temporary:
		return nil, nil
	case table.Definition == "":
		return LowerUnknown(view, plan.CreateView, unknownDefinition(table), catalog)
	}
	tree, err := Parse(table.Definition)
	if err != nil {
		return nil, err
	}
	return Lower(tree, catalog, Options{Into: view})
}

// A job is the lowering of one statement to all its plans.
type job struct {
	catalog Catalog
	options Options
	query   node
	scratch *scratch
	writes  []Write
	err     error
}

func (j *job) add(writes []Write, err error) {
	j.writes, j.err = append(j.writes, writes...), cmp.Or(j.err, err)
}

func (j *job) newScope(statement plan.Statement) *scope {
	l := newLowering(j.catalog, statement, j.scratch)
	l.nested, l.recursive = j.options.Nested, j.options.recursive
	s := l.newScope(j.query, nil)
	if len(j.options.sites) > 0 {
		s.enterSites(j.options.sites)
	}
	return s
}

// lowerModification lowers the statement or one of its CTEs, if it changes rows.
func (j *job) lowerModification(query node, heir OID) {
	var s *scope
	switch commandOf(query) {
	case Insert:
		s = j.newScope(plan.Insert)
	case Update:
		s = j.newScope(plan.Update)
	case Merge:
		s = j.newScope(plan.Merge)
	case Delete:
		if deletesUnfiltered(query) {
			return // see Emptied
		}
		s = j.newScope(plan.Other)
	default:
		return
	}
	if query != j.query {
		s = s.newScope(query, s)
	}
	s.writes, s.heir = true, heir
	d, err := s.destinationOf()
	if unknown, ok := errors.AsType[*UnknownTargetError](err); ok && unknown.OID < FirstUserOID {
		return
	}
	if err == nil && heir != 0 {
		err, d.leaf = s.moveByName(d, heir), heir
	}
	if err != nil {
		j.add(nil, err)
		return
	}
	lost := false
	for _, branch := range s.lowerBranches(d) {
		if !branch.lost {
			s.write(d, branch.values, branch.when)
		} else {
			lost = true
		}
	}
	if lost && len(s.plan.Writes) == 0 { // Triggers take every row, and what they write has plans of its own.
		s = newLowering(j.catalog, s.plan.Statement, j.scratch).newScope(node{query.tree, 0}, nil)
		s.write(d, nil, plan.Expr{})
		j.add(s.result(d))
		return
	}
	writes, err := s.result(d)
	if len(writes) == 1 && writes[0].Temporary && query == j.query && d.diverted == "" {
		// The statement does not see the rows that its own CTEs write.
		alone := !slices.ContainsFunc(j.writes, func(w Write) bool { return w.Target == d.oid })
		writes[0].EveryRow = alone && s.updatesEveryRow()
	}
	j.add(writes, err)
	if heir == 0 {
		for _, heir := range d.heirs {
			j.lowerModification(query, heir)
		}
	}
}

func (j *job) lowerInto() ([]Write, error) {
	d := &destination{oid: j.options.Into, table: j.catalog.Table(j.options.Into)}
	if d.table == nil {
		return nil, &UnknownTargetError{d.oid}
	}
	s := j.newScope(plan.CTAS)
	s.lower()
	if d.table.Relation.Kind == lineage.View {
		s.plan.Statement = plan.CreateView
		s.lowerCTEsFrom(0) // A view depends on them, though they give nothing.
	}
	s.write(d, s.resultRow(), plan.Expr{})
	return s.result(d)
}

func (j *job) lowerToFile() ([]Write, error) {
	s := j.newScope(plan.Copy)
	s.lower()
	return s.writeFile(j.options.File, s.resultRow())
}

func (s *scope) resultRow() row {
	values := make(row, s.visible)
	for n := 1; n <= s.visible; n++ {
		values[n] = s.outputs.column(n, nil)
	}
	return values
}

// writeFile writes values numbered from 1 to a file, whose columns are numbers.
func (s *scope) writeFile(path string, values row) ([]Write, error) {
	d := &destination{table: &Table{Relation: *file(path)}}
	for n := 1; n <= len(values); n++ {
		name := strconv.Itoa(n)
		d.table.Relation.Columns = append(d.table.Relation.Columns, lineage.Column{Name: name, ID: lineage.ID(name)})
	}
	s.write(d, values, plan.Expr{})
	return s.result(d)
}
