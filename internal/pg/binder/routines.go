package binder

import (
	"context"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/lineage"
)

// A binding is the catalog in which one statement is lowered.
type binding struct {
	*catalog.Live
	routines *routine.Catalog
	// unseen says why the routines that the statement sets off may write more than was found.
	unseen []string
}

func (b *Binder) newBinding(ctx context.Context) *binding {
	live := catalog.NewLive(ctx, b.conn, b.Identity)
	path := ""
	if b.names.searchPath != nil {
		path = *b.names.searchPath
	}
	routines := b.library.Over(ctx, live, path)
	routines.Held = b.held
	return &binding{Live: live, routines: routines}
}

// lower returns a statement's own writes, and then those of the routines and triggers that it sets off.
func (b *binding) lower(tree *pgtree.Tree, options pgtree.Options) ([]pgtree.Write, error) {
	var within []pgtree.Write
	if into := options.Into; into == 0 || b.Table(into).Relation.Kind != lineage.View {
		within = b.within(pgtree.Run{Tree: tree})
	} else { // A view's query does not run.
		b.routines.Held = nil
	}
	writes, err := pgtree.Lower(tree, b.routines, options)
	return append(writes, within...), err
}

func (b *binding) within(run pgtree.Run) []pgtree.Write {
	b.routines.Client = func() pgtree.Run { return run }
	writes, gaps := pgtree.LowerWithin(run, b.routines)
	if len(b.routines.Deposited().Sequences) > 0 {
		gaps = append(gaps, routine.ReasonSequence)
	}
	b.unseen = append(b.unseen, gaps...)
	return writes
}

// Rules on INSERT and UPDATE are left out, because they give gaps.
const deleteRulesSQL = `
SELECT ARRAY(SELECT 'rule ' || pg_catalog.quote_ident(rulename) FROM pg_catalog.pg_rewrite
             WHERE ev_class = $1::oid AND ev_type = '4' AND ev_enabled <> 'D' ORDER BY 1)`

// deleteRules names the rules that a DELETE sets off.
func (b *Binder) deleteRules(ctx context.Context, tree *pgtree.Tree) (names []string, err error) {
	if statement := tree.Statement(); statement.Command == pgtree.Delete {
		err = b.conn.QueryRow(ctx, deleteRulesSQL, uint32(statement.Result)).Scan(&names)
	}
	return names, err
}
