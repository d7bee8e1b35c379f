package mcp

import "headwater/internal/present/api"

// questionTools says of each question when an agent should ask it.
var questionTools = map[string]string{
	"search": "Find the exact name of a table, view or column from part of its name or description. " +
		"Use it first when you are unsure what something is called, or when another tool says that a name is ambiguous.",
	"impact": "Say what depends on tables, columns or routines: queries, views, triggers, and all that is downstream. " +
		"Use it before you drop, rename or retype them. The change is clear only if every entry of objections is accepted. " +
		"If you have the migration's SQL and check is offered, prefer check, which sees what the change itself mends.",
	"uses": "List who names one table, column or routine: queries with role, calls and last run; views, routines, " +
		"triggers, policies and dbt nodes. Use it to find the code that must be edited before a change.",
	"upstream": "Show where the values of a table or column come from, and how each column is computed. " +
		"Use it to explain a number, or to find the source of bad data.",
	"downstream": "Show where the values of a table or column go. Use it to see what bad data has reached. " +
		"It leaves out mere readers, so use impact to judge a change.",
	"path": "Show how the values of one table or column reach another. Use it when you know both ends.",
	"unused": "List the tables and columns that nothing reads. Use it to find candidates for removal, " +
		"and confirm each with impact or check.",
	"tagged": "List where a tag such as pii has spread, and which roles read it there. " +
		"Use it for privacy questions, and before you copy or expose a table.",
	"gaps": "List where the lineage is blind: statements that could not be read, and history that was missed. " +
		"Use it to understand an objection or an UNKNOWN.",
	"status": "Say whether the lineage is current and whole. Use it when answers look stale or empty.",
}

const checkTool = "Rehearse a PostgreSQL migration on a throwaway copy of the schema, against the statements that the " +
	"database really runs. Use it before you propose or apply any DDL. Nothing is changed anywhere. " +
	"A finding with the verdict BREAKS names what would fail, and one with UNKNOWN what could not be judged: " +
	"do not go ahead with either, unless it is accepted. CHANGES and REMOVES only inform. It reads no rows."

var checkParameters = []api.Parameter{{
	Name: "sql", Required: true,
	Schema: map[string]any{"type": "string", "description": "The SQL of the change itself, and not the name of a file."},
}}
