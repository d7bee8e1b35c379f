package routine

// A Body is a parsed routine.
type Body struct {
	// Root holds all its statements.
	Root *Node
	// Variables include its arguments, and those that the language declares.
	Variables []*Variable

	conflict conflictRule
	// arguments run parallel to the definition's.
	arguments       []*Variable
	found, new, old *Variable
	// triggerArguments is TG_ARGV, and raised holds what the last error said, by the option of RAISE that says it.
	triggerArguments *Variable
	raised           map[string]*Variable
}

// A conflictRule says what a name means that is both a variable's and a column's.
type conflictRule string

const (
	conflictFails conflictRule = "error"
	variableWins  conflictRule = "use_variable"
	columnWins    conflictRule = "use_column"
)

// A Kind is a sort of statement. Those of PL/pgSQL come down to these few.
type Kind uint8

// The kinds of statement.
const (
	// Block runs Body, and after an error there one of Handlers.
	Block Kind = iota + 1
	// Assign gives Into the value of the expression SQL, or no value where that is nil.
	Assign
	// Run runs the statement SQL, and gives Into the columns of its first row.
	Run
	// Open ties the cursor Into to the query SQL.
	Open
	// Fetch gives Into a row of Cursor.
	Fetch
	// If runs the first of Branches whose condition holds.
	If
	// Loop repeats Body: while the condition SQL holds, or for each row or value that Head gives.
	Loop
	// Exit and Continue leave the loop or block named Label, or the innermost loop.
	Exit
	Continue
	// Return ends the routine, with the value of SQL if there is one.
	Return
	// ReturnNext adds a row to the result: the value of SQL, or else the OUT arguments.
	ReturnNext
	// ReturnQuery adds the rows of SQL to the result.
	ReturnQuery
	// Raise raises an error.
	Raise
)

// A Node is one statement. Its Kind says which other fields it uses.
type Node struct {
	Kind Kind
	// Line counts from 1 in the routine's source, as in the server's messages.
	Line     int
	Label    string
	SQL      *Fragment
	Into     []Target
	Cursor   *Variable
	Head     *Node
	Body     []*Node
	Branches []Branch
	Handlers [][]*Node

	// says has the operands of a Raise, by the variable of Body.raised that takes them.
	says map[*Variable][]*Variable
}

// A Branch is one way through an If. That of ELSE has no Condition.
type Branch struct {
	Condition *Fragment
	Body      []*Node
}

// A Fragment is a piece of SQL in a routine.
type Fragment struct {
	// Text is as the server is given it, so without an INTO clause.
	Text string
	Line int
	// Expression says that Text is what follows a SELECT.
	Expression bool
	// Dynamic says that Text is an expression which yields the statement to run.
	Dynamic bool

	// names are the variables that it can see, and using those that the dynamic statement can.
	names, using *names
}

// A Variable is anything in a routine that holds a value.
type Variable struct {
	Name string

	// typeOID is known from the definition, and typeText from a declaration, where
	// typeNames are in sight. With neither, it takes the type of what it is given.
	typeOID   uint32
	typeText  string
	typeNames *names
	line      int
	// query and parameters are those of a cursor that was declared with them.
	query      *Fragment
	parameters []*Variable
}

// A Target is a variable, or one field of it, that is given a value.
type Target struct {
	Variable *Variable
	Field    string
	// Part is set where only an element or an inner field is: the whole target as an expression.
	Part *Fragment
	// Keys are set too where that part is spelled out: inner fields, or keys of JSON.
	Keys []string
}

// Walk calls visit for n and each statement within it, in the order of the text.
func (n *Node) Walk(visit func(*Node)) {
	walk := func(nodes []*Node) {
		for _, inner := range nodes {
			inner.Walk(visit)
		}
	}
	visit(n)
	if n.Head != nil {
		n.Head.Walk(visit)
	}
	walk(n.Body)
	for _, branch := range n.Branches {
		walk(branch.Body)
	}
	for _, handler := range n.Handlers {
		walk(handler)
	}
}
