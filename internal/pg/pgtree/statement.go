package pgtree

import (
	"strings"
	"unicode"
)

// A Command is the sort of statement that a tree holds.
type Command string

// The commands.
const (
	Select Command = "select"
	Insert Command = "insert"
	Update Command = "update"
	Delete Command = "delete"
	Merge  Command = "merge"
	// CreateTableAs includes SELECT INTO and CREATE MATERIALIZED VIEW.
	CreateTableAs Command = "create table as"
	CreateView    Command = "create view"
	Refresh       Command = "refresh"
	Copy          Command = "copy"
	Truncate      Command = "truncate"
	Prepare       Command = "prepare"
	Execute       Command = "execute"
	Savepoint     Command = "savepoint"
	Release       Command = "release"
	RollbackTo    Command = "rollback to"
	// Transaction begins or ends one.
	Transaction Command = "transaction"
	// Utility is any other statement.
	Utility Command = "utility"
	// Hidden is a utility statement that PostgreSQL 15 does not print.
	Hidden Command = "hidden"
)

// A Statement describes a tree without its expressions.
type Statement struct {
	// Command is that of the inner statement where Explain is set.
	Command          Command
	Explain, Analyze bool
	// Result is the relation that an INSERT, UPDATE, DELETE or MERGE names.
	Result OID
	// Modifies says that the statement or one of its CTEs is one of those four.
	Modifies bool
	// Names are the relations that a utility statement names. It has no OIDs.
	Names []Name
	// Columns are the result of a query, or a view's or a COPY's column list.
	Columns []string
	// Label names a prepared statement or a savepoint.
	Label                              string
	Materialized, IfNotExists, Cascade bool
	// NoData is set for CREATE TABLE AS ... WITH NO DATA.
	NoData bool
	// From, Program and File describe a COPY. File is empty unless it is a file.
	From, Program bool
	File          string
	// Location and Length place the statement in its query string, in bytes.
	Location, Length int
}

// TextIn cuts the statement out of its query string, which may hold several. A Length
// of zero means all the rest, and a negative Location means the whole.
func (s Statement) TextIn(source string) (text string, offset int) {
	switch {
	case s.Location < 0:
		return source, 0
	case s.Location+s.Length > len(source):
		return "", 0
	case s.Length > 0:
		source = source[:s.Location+s.Length]
	}
	source = strings.TrimRightFunc(source, unicode.IsSpace)
	text = strings.TrimSpace(source[min(s.Location, len(source)):])
	return strings.Clone(text), len(source) - len(text)
}

// A Name is a relation as a statement spelled it.
type Name struct {
	Schema, Name string
	Temporary    bool
}

func commandOf(query node) Command {
	switch query.int("commandType") {
	case 1:
		return Select
	case 2:
		return Update
	case 3:
		return Insert
	case 4:
		return Delete
	case 5:
		return Merge
	}
	return Utility
}

// Statement describes t.
func (t *Tree) Statement() Statement {
	query := t.query()
	s := Statement{Location: query.int("stmt_location"), Length: query.int("stmt_len")}
	if explain := query.get("utilityStmt"); explain.kind() == "EXPLAINSTMT" {
		s.Explain, s.Analyze = true, analyzes(explain)
		query = explain.get("query")
	}
	if s.Command = commandOf(query); s.Command == Utility {
		s.describeUtility(query.get("utilityStmt"))
		return s
	}
	s.Result = query.get("rtable").item(query.int("resultRelation") - 1).oid("relid")
	s.Modifies = s.Command != Select || query.bool("hasModifyingCTE")
	if s.Command == Select {
		s.Columns = resultNames(query)
	}
	return s
}

func analyzes(explain node) bool {
	on := false
	for option := range explain.get("options").children() {
		if option.name("defname") == "analyze" {
			value := strings.ToLower(option.name("arg"))
			on = value != "false" && value != "off" && value != "0"
		}
	}
	return on
}

func (s *Statement) describeUtility(utility node) {
	switch utility.kind() {
	case "":
		s.Command = Hidden
	case "CREATETABLEASSTMT":
		into, query := utility.get("into"), utility.get("query")
		s.Command, s.Names = CreateTableAs, []Name{nameOf(into.get("rel"))}
		s.Materialized, s.IfNotExists = !into.get("viewQuery").null(), utility.bool("if_not_exists")
		s.Modifies, s.Label = query.bool("hasModifyingCTE"), query.get("utilityStmt").name("name")
		s.Columns, s.NoData = resultNames(query), into.bool("skipData")
		copy(s.Columns, into.get("colNames").names())
	case "VIEWSTMT":
		s.Command, s.Names, s.Columns = CreateView, []Name{nameOf(utility.get("view"))}, utility.get("aliases").names()
	case "REFRESHMATVIEWSTMT":
		s.Command, s.Names = Refresh, []Name{nameOf(utility.get("relation"))}
	case "COPYSTMT":
		s.Command, s.Columns = Copy, utility.get("attlist").names()
		if relation := utility.get("relation"); !relation.null() {
			s.Names = []Name{nameOf(relation)}
		}
		if s.From, s.Program = utility.bool("is_from"), utility.bool("is_program"); !s.Program {
			s.File = utility.name("filename")
		}
	case "TRUNCATESTMT":
		s.Command, s.Cascade = Truncate, utility.int("behavior") == 1
		for relation := range utility.get("relations").children() {
			s.Names = append(s.Names, nameOf(relation))
		}
	case "PREPARESTMT":
		s.Command, s.Label = Prepare, utility.name("name")
	case "EXECUTESTMT":
		s.Command, s.Label = Execute, utility.name("name")
	case "TRANSACTIONSTMT":
		s.Command, s.Label = Transaction, utility.name("savepoint_name")
		switch utility.int("kind") {
		case 4:
			s.Command = Savepoint
		case 5:
			s.Command = Release
		case 6:
			s.Command = RollbackTo
		}
	}
}

func nameOf(rangeVar node) Name {
	schema := rangeVar.name("schemaname")
	return Name{
		Schema:    schema,
		Name:      rangeVar.name("relname"),
		Temporary: rangeVar.is("relpersistence", 't') || schema == "pg_temp",
	}
}

func resultNames(query node) []string {
	var names []string
	for target := range query.get("targetList").children() {
		if !target.bool("resjunk") {
			names = append(names, target.name("resname"))
		}
	}
	return names
}
