package pgtree

import "headwater/lineage"

// A Routine is the summary of a function, a procedure or a DO block. Its variables
// and its control flow are gone: what is left is its statements, and where the value
// of each of their parameters comes from. For
//
//	FUNCTION price(item int) ... BEGIN
//	  SELECT net INTO v FROM goods WHERE id = item;
//	  RETURN v * 1.2;
//
// the first step's $1 is Argument 0, the second's $1 is Field 1 of the Results of the
// first, and Result is Field 1 of the Results of the second. Lowering applies a summary
// at each call, as if the body stood there. It never changes once it is built.
type Routine struct {
	// OID is zero for a DO block.
	OID  OID
	Name string
	// Steps are in the order of the text.
	Steps []*Step
	// Result is what it returns. A procedure's is the row of its output arguments.
	Result *Value
	// Rows decide how many rows it returns, or whether a trigger lets its row pass.
	Rows []*Value
	// Plain says that its result is computed from all its arguments and nothing else.
	Plain bool
	// JSON is set for a function of a type like JSON, such as hstore.
	JSON JSONRule
	// Folds says that it is an aggregate whose Result takes its arguments one by one.
	Folds bool
	// Defaults is the tree of the default values of the last of its Inputs, which counts its input arguments.
	Defaults string
	Inputs   int
	// Sets are the columns that a trigger function may change in its row. Skips says that it never lets one pass.
	Sets  []Member
	Skips bool
}

// A Step is one statement or expression of a routine.
type Step struct {
	Line int
	Text string
	// Tree has a parameter for each of Parameters. It is nil for a step that has no query, or has a Gap.
	Tree       *Tree
	Parameters []*Value
	// Conditions decide whether it runs.
	Conditions []*Value
	// Call is set for a CALL.
	Call *Value
	// SearchPath is the one under which it runs, and so do the routines and triggers that it sets off.
	SearchPath string

	// Target is the table that it fills, where Tree does not say so. One that does not exist yet is New instead.
	Target OID
	New    *lineage.Relation
	// Columns are those of that table which take Tree's results.
	Columns []string
	// Copy describes a COPY, of Target or of Tree.
	Copy *Statement
	// Truncation is set for a TRUNCATE of lasting tables.
	Truncation *Truncation
	// Refreshed is the materialized view of a REFRESH.
	Refreshed OID

	// Spelled and Pasted are for dynamic SQL that was seen to run. The former has the Values that went into its text,
	// with the string that each was as its Name. The latter says that Tree has parameters in place of constants.
	Spelled []Member
	Pasted  bool

	// Sets is for a SET that was seen to run: its setting as the Name, and what went into its text.
	Sets *Member

	// Gap says why what it does is unknown, and Named are the tables that it names then.
	Gap   string
	Named []string

	known *stepFacts
}

// A Truncation is what a TRUNCATE names.
type Truncation struct {
	Tables []OID
	// Only are those of them whose heirs it spares.
	Only    []OID
	Cascade bool
}

// Add adds a table that it names.
func (t *Truncation) Add(table OID, only bool) {
	if t.Tables = append(t.Tables, table); only {
		t.Only = append(t.Only, table)
	}
}

// A Value says where something that a routine holds comes from. Nil is a constant.
// Values that a loop makes refer to each other in a cycle.
type Value struct {
	Kind     ValueKind
	Number   int
	Name     string
	Step     *Step
	Function OID
	Operands []*Value
	Members  []Member
	// Conditions choose among the Operands of Either, and decide the rows of Filtered.
	Conditions []*Value
}

// A ValueKind says which fields of a Value count.
type ValueKind uint8

// The kinds of value.
const (
	// Argument is the input argument of that Number, from 0. A trigger's are NewRow and OldRow.
	Argument ValueKind = iota + 1
	// Results is the row that Step gives, and Presence only whether it gives any.
	// That of a cursor has an operand instead.
	Results
	Presence
	// Field is the field of its one operand that has Number, or else Name.
	Field
	// Row is made of Members.
	Row
	// Either is a copy of one of Operands, and Filtered of its only one.
	Either
	Filtered
	// Computed is computed from all of Operands.
	Computed
	// Called is the result of Function, for Operands. Those that are Omitted take their defaults.
	// Name is the search path of the call.
	Called
	Omitted
	// Unknown has sources that cannot be known, for the reason in Name.
	Unknown
	// Tampered is unknown if a routine that Step calls may write the table Name unseen, and otherwise constant.
	Tampered
	// Text is the constant string in Name. Texts is an array of its Operands, which are such, counted from 0.
	Text
	Texts
)

// CursorRows names the only member of a cursor that is open: the row that it gives.
const CursorRows = "\x00rows"

// The arguments of a trigger function.
const (
	NewRow = iota
	OldRow
)

// A Member is one field of a row. Number counts from 1, and may skip dropped fields.
type Member struct {
	Number int
	Name   string
	Value  *Value
}

// A Logged is a statement that the server printed while it ran a routine.
type Logged struct {
	// Routine is zero for a DO block.
	Routine OID
	// Line is the statement's line in PL/pgSQL, and its number, from 1, in LANGUAGE sql.
	Line int
	// Text is what the server parsed, and is empty in LANGUAGE sql.
	Text string
	Tree *Tree
}

// Routines is what a Catalog also implements if it knows the bodies of routines.
// Without it, each call of a user's function is a gap.
type Routines interface {
	// Routine and Triggered return nil for an unknown function. The latter is given a trigger of one operation.
	// searchPath is the caller's, or empty for the client's.
	Routine(function OID, searchPath string) *Routine
	Triggered(trigger Trigger, searchPath string) *Routine
	// Forms returns what stands for a step: the statements that it was seen to run as, or else itself.
	Forms(*Routine, *Step) []*Step
	// Recognize returns a form of each step that a logged statement may be.
	Recognize(*Routine, Logged) []*Step
	// Cascades returns what foreign keys do, at any depth, to tables that have triggers after an UPDATE or a DELETE.
	Cascades(Change) []Change
	// TriggersOf returns the triggers that run a function.
	TriggersOf(function OID) []Trigger
	// Truncated returns the tables with triggers that a TRUNCATE empties.
	Truncated(Truncation) []OID
	// Attached returns the expressions of a table or a domain that call a user's function or read a setting or a sequence.
	Attached(table OID) []Attachment
	// Holding returns what settings and sequences may hold while the client's statement runs.
	// HeldBefore is what they held when it started, which costs nothing to ask.
	Holding() Held
	HeldBefore() Held
}

// An Attachment is an expression that the server evaluates for a table, and no statement shows.
type Attachment struct {
	// Attnum is set for a column's default. Policy says that it is a row policy's, and otherwise it is a check.
	Attnum int
	Policy bool
	Tree   string
}

// A Change is what a statement or a foreign key does to a table.
type Change struct {
	Table   OID
	Command Command
}

// noRoutines stands in for Routines where a catalog knows none.
type noRoutines struct{}

func (noRoutines) Routine(OID, string) *Routine         { return nil }
func (noRoutines) Triggered(Trigger, string) *Routine   { return nil }
func (noRoutines) Forms(_ *Routine, step *Step) []*Step { return []*Step{step} }
func (noRoutines) Recognize(*Routine, Logged) []*Step   { return nil }
func (noRoutines) Cascades(Change) []Change             { return nil }
func (noRoutines) TriggersOf(OID) []Trigger             { return nil }
func (noRoutines) Truncated(Truncation) []OID           { return nil }
func (noRoutines) Attached(OID) []Attachment            { return nil }
func (noRoutines) Holding() Held                        { return nil }
func (noRoutines) HeldBefore() Held                     { return nil }
