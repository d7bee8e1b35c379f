package replay

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// A verb is a sort of utility statement that matters to capture.
type verb string

const (
	verbBegin      verb = "begin"
	verbCommit     verb = "commit"
	verbRollback   verb = "rollback"
	verbTwoPhase   verb = "prepare transaction"
	verbSavepoint  verb = "savepoint"
	verbRelease    verb = "release"
	verbRollbackTo verb = "rollback to"
	verbPrepare    verb = "prepare"
	verbExecute    verb = "execute"
	verbTruncate   verb = "truncate"
	verbCopy       verb = "copy"
	verbCopyQuery  verb = "copy query"
	verbCall       verb = "call"
	verbDiscard    verb = "discard temporary"
	verbSetPath    verb = "set search_path"
	verbSetRole    verb = "set role"
	// verbResetPath may change search_path to something that its text does not show.
	verbResetPath verb = "reset search_path"
	// verbExplainInto makes a table under EXPLAIN ANALYZE.
	verbExplainInto verb = "explain into"
)

// A command is a utility statement. The server binds none of its names, version
// 15 prints no tree for it, and a prepared one runs without any. So it is read
// from its text, which the server has already found valid.
type command struct {
	Verb verb `json:",omitempty"`
	// Label is a savepoint, a prepared statement, a role or a search_path.
	Label  string      `json:",omitempty"`
	Tables []tableName `json:",omitempty"`
	// Chain says that a new transaction follows at once.
	Chain   bool `json:",omitempty"`
	Cascade bool `json:",omitempty"`
	// Dry is set for EXPLAIN without ANALYZE.
	Dry bool `json:",omitempty"`
	// Calls says that an argument of an EXECUTE calls a function.
	Calls bool `json:",omitempty"`

	Columns []string `json:",omitempty"`
	From    bool     `json:",omitempty"`
	Program bool     `json:",omitempty"`
	File    string   `json:",omitempty"`
}

type tableName struct {
	serverlog.Name
	Only bool `json:",omitempty"`
}

// commandOfTree serves where the log has no text: in a function of LANGUAGE sql.
func commandOfTree(s pgtree.Statement) command {
	c := command{Cascade: s.Cascade, Columns: s.Columns, From: s.From, Program: s.Program, File: s.File, Dry: s.Explain && !s.Analyze}
	for _, name := range s.Names {
		c.Tables = append(c.Tables, tableName{Name: serverlog.Name{Schema: name.Schema, Name: name.Name}})
	}
	switch {
	case s.Command == pgtree.Truncate:
		c.Verb = verbTruncate
	case s.Command == pgtree.Copy && len(s.Names) > 0:
		c.Verb = verbCopy
	case s.Command == pgtree.Copy:
		c.Verb = verbCopyQuery
	}
	return c
}

func readCommand(text string) command {
	w := words(sqltext.Tokens(text))
	return w.command()
}

func (w *words) command() command {
	switch {
	case w.take("begin"), w.take("start"):
		return command{Verb: verbBegin}
	case w.take("commit", "prepared"), w.take("rollback", "prepared"):
		return command{}
	case w.take("commit"), w.take("end"):
		return command{Verb: verbCommit, Chain: w.find("and", "chain")}
	case w.take("rollback"), w.take("abort"):
		if w.find("to") {
			return command{Verb: verbRollbackTo, Label: w.last()}
		}
		return command{Verb: verbRollback, Chain: w.find("and", "chain")}
	case w.take("savepoint"):
		return command{Verb: verbSavepoint, Label: w.last()}
	case w.take("release"):
		return command{Verb: verbRelease, Label: w.last()}
	case w.take("prepare"):
		if len(*w) > 1 && (*w)[1].Kind == sqltext.String {
			return command{Verb: verbTwoPhase}
		}
		return command{Verb: verbPrepare, Label: w.name()}
	case w.take("execute"), w.takeCreateAsExecute():
		return w.execute(false)
	case w.take("call"), w.take("do"):
		return command{Verb: verbCall}
	case w.take("discard", "plans"), w.take("discard", "sequences"):
		return command{}
	case w.take("discard"):
		return command{Verb: verbDiscard}
	case w.take("truncate"):
		return w.truncate()
	case w.take("copy"):
		return w.copy()
	case w.take("explain"):
		return w.explain()
	case w.take("set"):
		return w.set()
	case w.take("reset", "role"), w.take("reset", "session"):
		return command{Verb: verbSetRole}
	case w.take("reset", "all"), w.take("reset", "search_path"), w.find("set_config"):
		return command{Verb: verbResetPath}
	}
	return command{}
}

func (w *words) execute(dry bool) command {
	return command{Verb: verbExecute, Label: w.name(), Dry: dry, Calls: w.findCall()}
}

func (w *words) truncate() command {
	c := command{Verb: verbTruncate}
	w.take("table")
	for more := true; more; more = w.take(",") {
		only := w.take("only")
		w.take("(")
		c.Tables = append(c.Tables, tableName{Name: w.qualifiedName(), Only: only})
		_ = w.take(")") || w.take("*")
	}
	c.Cascade = w.find("cascade")
	return c
}

func (w *words) copy() command {
	c := command{Verb: verbCopy}
	if w.take("(") {
		c.Verb = verbCopyQuery
		w.closeParenthesis()
	} else {
		w.take("binary")
		c.Tables = []tableName{{Name: w.qualifiedName()}}
		for more := w.take("("); more; more = w.take(",") {
			c.Columns = append(c.Columns, w.name())
		}
		w.take(")")
	}
	c.From = w.take("from")
	w.take("to")
	if c.Program = w.take("program"); !c.Program && len(*w) > 0 && (*w)[0].Kind == sqltext.String {
		c.File = (*w)[0].Value()
	}
	return c
}

func (w *words) explain() command {
	analyze := w.take("analyze") || w.take("analyse")
	if all := *w; !analyze && w.take("(") {
		w.closeParenthesis()
		options := all[:len(all)-len(*w)]
		if analyze = options.find("analyze") || options.find("analyse"); analyze {
			analyze = !slices.Contains([]string{"false", "off", "0"}, strings.ToLower(options.name()))
		}
	}
	w.take("verbose")
	switch {
	case w.take("execute"):
		return w.execute(!analyze)
	case !analyze && w.find("as", "execute"):
		return w.execute(true)
	case !analyze:
		return command{Dry: true}
	case w.take("create") && w.find("table"), w.findSelectInto():
		_ = w.take("if", "not", "exists") || w.take("unlogged")
		w.take("table")
		return command{Verb: verbExplainInto, Label: w.qualifiedName().Name}
	}
	return command{}
}

func (w *words) set() command {
	if w.take("session", "authorization") {
		return command{Verb: verbSetRole, Label: w.last()}
	}
	_ = w.take("session") || w.take("local")
	if w.take("role") {
		return command{Verb: verbSetRole, Label: w.last()}
	}
	if !w.take("search_path") && !w.take("schema") {
		return command{}
	}
	if _ = w.take("to") || w.take("="); w.take("default") || w.take("from") {
		return command{Verb: verbResetPath}
	}
	var schemas []string
	for more := true; more; more = w.take(",") {
		schemas = append(schemas, `"`+strings.ReplaceAll(w.name(), `"`, `""`)+`"`)
	}
	return command{Verb: verbSetPath, Label: strings.Join(schemas, ",")}
}
