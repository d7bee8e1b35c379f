package command

import (
	"strings"

	"headwater/internal/pg/sqltext"
)

// Three settings decide what names mean: the search path, and the two that
// choose the role for which "$user" in it stands. No other setting has a Verb.
const (
	searchPath           = "search_path"
	role                 = "role"
	sessionAuthorization = "session_authorization"
)

// settingName consumes any spelling of a setting's name. Even a quoted one ignores case.
func settingName(c *sqltext.Cursor) string {
	switch {
	case c.Take("session", "authorization"):
		return sessionAuthorization
	case c.At("schema") && c.PeekAt(1).Kind == sqltext.String:
		c.Next()
		return searchPath
	}
	return strings.ToLower(strings.Join(c.Names("."), "."))
}

// reset returns the command that gives a setting its default.
func reset(setting string) Command {
	switch setting {
	case searchPath:
		return Command{Verb: ResetPath}
	case role, sessionAuthorization:
		return Command{Verb: SetRole, Session: setting == sessionAuthorization}
	}
	return Command{}
}

// assign returns the command that gives a setting a value, as set_config takes it.
func assign(setting, value string) Command {
	set := reset(setting)
	switch {
	case set.Verb == ResetPath:
		set.Verb, set.Label = SetPath, value
	case set.Verb == SetRole && value != "none":
		set.Label = value
	}
	return set
}

func parseReset(c *sqltext.Cursor) Command {
	if c.Take("all") { // it leaves the roles alone
		return reset(searchPath)
	}
	return reset(settingName(c))
}

func parseSet(c *sqltext.Cursor) Command {
	local := c.Take("local")
	if !c.At("session", "authorization") {
		c.Take("session")
	}
	setting := settingName(c)
	c.TakeAny("to", "=")
	var set Command
	switch {
	case c.At("from", "current"):
	case c.At("default"):
		set = reset(setting)
	case setting == searchPath:
		schemas := c.Names(",")
		for i, schema := range schemas {
			schemas[i] = `"` + strings.ReplaceAll(schema, `"`, `""`) + `"`
		}
		set = assign(setting, strings.Join(schemas, ","))
	default:
		set = assign(setting, c.Name())
	}
	set.Local = local && set.Verb != ""
	return set
}

// parseSetConfig finds a call of set_config in a query. Its value is known only
// where the call is all of the statement and has constants, as pg_dump writes it.
func parseSetConfig(c *sqltext.Cursor) Command {
	c.Take("select")
	c.Take("pg_catalog", ".")
	for first := c.At("set_config"); c.Find("set_config"); first = false {
		list, isCall := c.Group()
		arguments := list.List()
		if !isCall || len(arguments) != 3 {
			continue
		}
		setting, named := constant(arguments[0])
		if !named {
			return Command{Verb: ResetPath, Computed: true}
		}
		setting = strings.ToLower(setting)
		set := reset(setting)
		if set.Verb == "" {
			continue
		}
		value, given := constant(arguments[1])
		local := arguments[2]
		if !first || !c.Done() || !given || len(local.Rest()) != 1 || !local.Peek().IsAny("true", "false") {
			set.Computed = true
			return set
		}
		set = assign(setting, value)
		set.Local = local.At("true")
		return set
	}
	return Command{}
}

func constant(argument *sqltext.Cursor) (value string, ok bool) {
	return argument.Peek().Value(), len(argument.Rest()) == 1 && argument.Peek().Kind == sqltext.String
}
