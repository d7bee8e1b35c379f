package routine

import (
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// A Bound is a routine whose statements a server has bound.
type Bound struct {
	// Statements are its declarations, then the rest in the order of the text. A
	// trigger function's lack those that the trigger cannot reach.
	Statements []*Statement
	// Columns are the uses that no tree shows, such as NEW.total and orders.id%TYPE.
	Columns []ColumnUse
	// Calls are the users' routines that it calls itself, sorted.
	Calls []pgtree.OID
	// Gaps say why the above may be incomplete. They hold no literal.
	Gaps []string
	// Named are the tables for which the gaps hold. It is empty if one of them may hold for any.
	Named []string

	definition *Definition
	body       *Body
	facts      triggerFacts
	byFragment map[*Fragment]*Statement
	// declared holds each variable's own type, and so nothing that a record took on.
	declared map[*Variable]shape
	// unresolved are the variables whose declared types are not there.
	unresolved map[*Variable]bool
	// fetched holds the columns that each FETCH gives, where they are known.
	fetched map[*Node][]Field
	// result holds the columns of the declared result, or nil if it is no row.
	result []Field
	// fold is set for an ordinary aggregate that has a part of a user's.
	fold *fold
	// callersPath is the search path of its caller.
	callersPath string
}

// A ColumnUse names one column, or with an Attnum of zero its relation alone.
type ColumnUse struct {
	Relation pgtree.OID
	Attnum   int
	How      lineage.How
}

// A Statement is one piece of SQL in a routine: a statement, an expression or a declared type.
type Statement struct {
	Line int
	// Text is as it was written, less any INTO clause.
	Text string
	// SQL is what the server bound, with a parameter for each variable. A write to a
	// table that the routine itself makes has become a query. SQL is empty, and Tree
	// nil, where there was nothing to bind or binding failed.
	SQL            string
	ParameterTypes []uint32
	Tree           *pgtree.Tree
	// Results are the columns that it gives.
	Results []Field
	// Positional says that they are taken by position, so that a * names each.
	Positional bool
	// Utility says that SQL is no query, and cannot be planned.
	Utility bool
	// Dynamic says that SQL only computes the text of the statement that will run.
	Dynamic bool

	// Err says why it would fail if it ran. It is a *pgconn.PgError, and may quote a literal.
	Err error
	// Gap says why its uses are not all known. With no Err, nothing says that it would fail.
	Gap string
	// Named are the tables that a statement with a Gap names.
	Named []string

	// searchPath is the one under which it runs.
	searchPath string
	// parameters run parallel to ParameterTypes. In a statement that failed, they are
	// all the variables that it may name.
	parameters []source
	// copies says that it is only its one parameter, and isConstant that it is only a literal.
	copies, isConstant bool
	// shape is that of an expression's value.
	shape shape
	// typeUnknown says that Err may come only from a wrong guess at a variable's type.
	typeUnknown bool
	// arguments is a query of the arguments of a CALL.
	arguments *Statement
	// effect is what it does besides what Tree shows.
	effect effect
}

// A source is a variable or one field of it, as a statement reads it.
type source struct {
	variable *Variable
	// field has no name for the whole variable.
	field Field
	// shape is that of the whole variable at the time.
	shape shape
}

// An effect is what a statement does that its tree does not show.
type effect struct {
	// standIn is a table of the routine's own, and columns are those that take the
	// statement's results. empties says that it loses its earlier rows, and everyRow
	// that those columns lose their earlier values.
	standIn           *Variable
	columns           []string
	empties, everyRow bool
	// spoils are the stand-ins that a statement with a gap may write.
	spoils []*Variable
	// target is the lasting table that CREATE TABLE AS, COPY, or a statement with a gap writes.
	target pgtree.OID
	// creates is set for a write to a lasting table that the routine makes, and copy for COPY.
	creates *lineage.Relation
	copy    *pgtree.Statement
	// truncation has the lasting tables that a TRUNCATE names, and refreshed is the view of a REFRESH.
	truncation *pgtree.Truncation
	refreshed  pgtree.OID
	call       *call
	// mayAssign are the variables that are passed to a procedure which is unknown.
	mayAssign []Target
}

// AddUses adds all that the routine itself names to a set, but for its gaps and calls.
func (b *Bound) AddUses(set *pgtree.UseSet) {
	for _, statement := range b.Statements {
		if statement.Tree != nil {
			stored := statement.SQL == ""
			set.AddTree(statement.Tree, pgtree.UseOptions{Text: statement.SQL, Kept: statement.Positional, Stored: stored})
		}
	}
	for _, use := range b.Columns {
		set.AddAttnum(use.Relation, use.Attnum, use.How)
	}
}
