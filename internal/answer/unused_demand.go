package answer

import (
	"context"

	"headwater/internal/answer/gate"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
	"headwater/pgstore"
)

// A need says how surely something reads a node. The greater outranks the other.
type need int

const (
	unneeded need = iota
	// fetchedAlong is for a column that leaves only with all of its table's:
	//
	//	SELECT t.id, t.name, t.fax FROM t WHERE t.id = $1    name and fax, but not id
	//	SELECT * FROM t WHERE id = $1                        the same
	fetchedAlong
	needed
)

// demand holds the need for every node of a tenant. It starts at uses, and at whatever
// lies where no reader is seen, and spreads against the flow of the edges.
type demand struct {
	tables  []gate.Table
	columns map[Node][]Node
	// watched holds the databases whose readers are known.
	watched map[gate.Scope]bool
	need    map[Node]need
	written map[Node]bool
	// sources are the nodes that feed a node, and for an object those that decide its rows.
	sources map[Node][]Node
}

func readDemand(ctx context.Context, r *pgstore.Reader, s *sieve, w *watch) (*demand, error) {
	d := &demand{columns: map[Node][]Node{}, watched: map[gate.Scope]bool{},
		need: map[Node]need{}, written: map[Node]bool{}, sources: map[Node][]Node{}}
	if err := d.readGraph(ctx, r); err != nil {
		return nil, err
	}
	for _, source := range w.Sources {
		d.watched[source.Scope] = d.watched[source.Scope] || !source.ReadersSince.IsZero()
	}
	dependents, err := r.Dependents(ctx, "", "")
	if err != nil {
		return nil, err
	}
	uses, err := r.AllUses(ctx)
	if err != nil {
		return nil, err
	}
	byDependent := map[string][]pgstore.BareUse{}
	for _, use := range uses {
		byDependent[use.DependentID] = append(byDependent[use.DependentID], use)
	}
	for _, dependent := range dependents {
		if dependent.Kind == lineage.QueryDependent {
			d.watched[gate.Scope{Namespace: dependent.Namespace, Database: dependent.Database}] = true
		}
		if s.counts(dependent.User) {
			d.addUses(dependent.User, byDependent[dependent.DependentID])
		}
	}
	for _, table := range d.tables {
		if object := tableNode(table); !d.watched[table.Scope] && !s.objects[object] {
			for _, n := range append([]Node{object}, d.columns[object]...) {
				d.raise(n, needed)
			}
		}
	}
	return d, nil
}

func (d *demand) readGraph(ctx context.Context, r *pgstore.Reader) error {
	tables, err := r.AllTables(ctx)
	if err != nil {
		return err
	}
	d.tables = Each(tables, gateTable)
	columns, err := r.AllColumns(ctx)
	if err != nil {
		return err
	}
	for _, column := range Each(columns, NodeOf) {
		d.columns[column.Whole()] = append(d.columns[column.Whole()], column)
	}
	edges, err := r.AllEdges(ctx)
	for _, e := range edges {
		source := Node{e.Source, e.SourceColumn, e.SourceNamespace}
		target := Node{e.Target, e.TargetColumn, e.TargetNamespace}
		d.sources[target] = append(d.sources[target], source)
		if e.ObjectOnly {
			d.sources[target] = append(d.sources[target], d.columns[source]...)
		}
	}
	return err
}

// addUses takes all the uses of one dependent.
func (d *demand) addUses(user pgstore.User, uses []pgstore.BareUse) {
	onlyFetches := user.Kind == lineage.QueryDependent
	read := map[Node]int{}
	for _, use := range uses {
		onlyFetches = onlyFetches && use.How != lineage.Write
		if use.How == lineage.Read && use.Column != "" {
			read[Node{Object: use.Object, Namespace: use.Namespace}]++
		}
	}
	var mentions map[string]int
	for _, use := range uses {
		n := Node{use.Object, use.Column, use.Namespace}
		readsAll := onlyFetches && read[n.Whole()] > 1 && read[n.Whole()] == len(d.columns[n.Whole()])
		if readsAll && mentions == nil {
			mentions = countNames(user.QueryText)
		}
		switch {
		case use.How == lineage.Write:
			d.written[n], d.written[n.Whole()] = true, true
		case isPartOfTable(use.Own, user.Kind):
		case user.Kind == lineage.ExposureDependent: // It does not say which columns it needs.
			for _, each := range append([]Node{n}, d.columns[n]...) {
				d.raise(each, needed)
			}
		case use.How == lineage.Star || readsAll && n.Column != "" && mentions[n.Column] <= 1:
			d.raise(n, fetchedAlong)
		default:
			d.raise(n, needed)
		}
	}
}

func countNames(sql string) map[string]int {
	counts := map[string]int{}
	for _, token := range sqltext.Tokens(sql) {
		if token.IsName() {
			counts[token.Name()]++
		}
	}
	return counts
}

// raise gives a node and its object at least the given need. All that feeds them is then needed.
func (d *demand) raise(start Node, least need) {
	var feeders []Node
	set := func(n Node, least need) {
		if d.need[n] == unneeded {
			feeders = append(feeders, d.sources[n]...)
		}
		d.need[n] = max(d.need[n], least)
	}
	set(start, least)
	set(start.Whole(), least)
	for len(feeders) > 0 {
		n := feeders[len(feeders)-1]
		feeders = feeders[:len(feeders)-1]
		set(n, needed)
		set(n.Whole(), needed)
	}
}
