package pgstore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/lineage"
)

// A story tells of events, one to a line, each a second after the last:
//
//	put orders#1(id#1,email#2!)          a name, an ID, columns; ! masks one
//	drop view:ns/db.report               a kind, a namespace, a qualified name
//	ctas t#2(x) <- orders#1 id>x email?FILTER ; put t#2(x)
//
// A write is insert, overwrite, ctas or create_view. a>b is a pair, a>b:FLOW one
// with a flow, a?FLOW an indirect use, and * an edge without pairs. Other words:
// gap:COLUMN:REASON, +follow, +bind, =HANDLE, and the clause withdraw HANDLE.
// A line may begin with @SECOND, or with @SECOND,SEQUENCE,QUERY_ID.
//
// A line "by ORIGIN" or "by ORIGIN JOB" says who tells the rest. Headwater's own sources
// follow values, as does "by following". In a write, +work says that its own session
// filled the last source, and COLUMN:=TEXT gives an expression. The clause
// "snapshot DATABASE SERVER" lists a database's objects.
type story struct {
	second int
	teller lineage.Details
	// fills are those of each table since it was last emptied.
	fills map[lineage.ID][]string
}

var storyStart = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *story) tell(tenant, lines string) []lineage.Statement {
	var statements []lineage.Statement
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		line = strings.TrimSpace(line)
		if teller, isTeller := strings.CutPrefix(line, "by "); isTeller {
			s.teller = parseTeller(teller)
			continue
		}
		s.second++
		statement := lineage.Statement{Tenant: tenant, Details: s.teller}
		if strings.HasPrefix(line, "@") {
			var order string
			order, line, _ = strings.Cut(line[1:], " ")
			parts := append(strings.Split(order, ","), "0", "")
			s.second, _ = strconv.Atoi(parts[0])
			statement.Sequence, _ = strconv.ParseInt(parts[1], 10, 64)
			statement.QueryID = parts[2]
		}
		statement.Time = storyStart.Add(time.Duration(s.second) * time.Second)
		statement.QueryID = cmp.Or(statement.QueryID, fmt.Sprintf("q%d", s.second))
		for clause := range strings.SplitSeq(line, " ; ") {
			addClause(&statement, strings.Fields(clause))
			s.trackFills(&statement, strings.Fields(clause))
		}
		statements = append(statements, statement)
	}
	return statements
}

func parseTeller(text string) lineage.Details {
	origin, job, _ := strings.Cut(text, " ")
	if origin == "following" {
		return lineage.Details{FollowValues: true}
	}
	d := lineage.Details{Origin: lineage.Origin(origin), Job: job}
	d.FollowValues = slices.Contains([]string{"capture", "scan", "dbt", "bind"}, origin)
	if origin == "bind" || origin == "dbt" {
		d.Evidence = lineage.Unexecuted
	}
	return d
}

func (s *story) trackFills(statement *lineage.Statement, words []string) {
	if !statement.FollowValues || writeKinds[words[0]] == "" {
		return
	}
	if s.fills == nil {
		s.fills = map[lineage.ID][]string{}
	}
	statement.Lineage.FollowRebuilds, statement.Lineage.ViewsBindIDs = statement.Origin != "", true
	target, sources := &statement.Lineage.Targets[0], 0
	for _, word := range words {
		switch word {
		case "<-":
			sources++
		case "+work":
			id := target.Sources[sources-1].Relation.ID
			statement.WorkTables = append(statement.WorkTables, lineage.WorkTable{ID: id, Fills: s.fills[id]})
		}
	}
	if target.Retires {
		delete(s.fills, target.Relation.ID)
	}
	if sources > 0 {
		s.fills[target.Relation.ID] = append(s.fills[target.Relation.ID], target.Fill(statement.WorkTables))
	}
}

var writeKinds = map[string]lineage.EdgeKind{
	"insert": lineage.DML, "overwrite": lineage.DML, "ctas": lineage.CTAS, "create_view": lineage.CreateView,
}

func addClause(s *lineage.Statement, words []string) {
	switch verb := words[0]; {
	case verb == "put" || verb == "drop" || verb == "purge":
		s.Catalog = append(s.Catalog, lineage.CatalogChange{Op: lineage.CatalogOp(verb), Relation: parseRelation(words[1])})
	case verb == "withdraw":
		s.Withdrawn = append(s.Withdrawn, words[1])
	case verb == "snapshot":
		s.Snapshot = &lineage.Snapshot{Database: words[1], Server: words[2], Objects: true}
	case verb == "mention":
		s.Lineage = &lineage.QueryLineage{Kind: lineage.DML, Mentions: []lineage.Relation{parseRelation(words[1])}}
	case writeKinds[verb] != "":
		s.Lineage = parseWrite(writeKinds[verb], verb != "insert", words[1:])
	default:
		panic("a story cannot " + verb)
	}
}

func parseWrite(kind lineage.EdgeKind, retires bool, words []string) *lineage.QueryLineage {
	l := &lineage.QueryLineage{Kind: kind, Targets: []lineage.Target{{Relation: parseRelation(words[0]), Retires: retires}}}
	target := &l.Targets[0]
	var source *lineage.Source
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "<-":
			i++
			target.Sources = append(target.Sources, lineage.Source{Relation: parseRelation(words[i])})
			source = &target.Sources[len(target.Sources)-1]
		case word == "+follow":
			l.FollowRebuilds = true
		case word == "+work":
		case strings.Contains(word, ":="):
			column, text, _ := strings.Cut(word, ":=")
			target.Expressions = map[string]string{column: text}
		case word == "+bind":
			l.ViewsBindIDs = true
		case word == "*":
			source.ObjectEdge = true
		case strings.HasPrefix(word, "="):
			source.Handle = word[1:]
		case strings.HasPrefix(word, "gap:"):
			parts := strings.Split(word, ":")
			target.Gaps = append(target.Gaps, lineage.Gap{Column: parts[1], Reason: parts[2]})
		case strings.Contains(word, "?"):
			column, flow, _ := strings.Cut(word, "?")
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: column, Flow: lineage.Flow(flow)})
		default:
			pair, flow, _ := strings.Cut(word, ":")
			from, to, _ := strings.Cut(pair, ">")
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: from, Target: to, Flow: cmp.Or(lineage.Flow(flow), lineage.Identity)})
		}
	}
	return l
}

var relationNotation = regexp.MustCompile(`^(?:(\w+):)?(?:(\w+)/)?([^#(]*)(?:#(\w+))?(\(.*\))?$`)

func parseRelation(text string) lineage.Relation {
	m := relationNotation.FindStringSubmatch(text)
	r := lineage.Relation{Namespace: cmp.Or(m[2], lineage.Default), ID: lineage.ID(m[4])}
	parts := append([]string{"", ""}, strings.Split(m[3], ".")...)
	r.Catalog, r.Database, r.Name = parts[len(parts)-3], parts[len(parts)-2], parts[len(parts)-1]
	switch m[1] {
	case "stage":
		r.Kind, r.Catalog, r.Database, r.Name = lineage.Stage, "", "", m[3]
	case "view":
		r.Kind = lineage.View
	case "transient":
		r.Transient = true
	case "temporary":
		r.Temporary = true
	default:
		r.CatalogType = m[1]
	}
	if m[5] != "" {
		r.Columns = []lineage.Column{}
	}
	for _, column := range strings.FieldsFunc(m[5], func(c rune) bool { return strings.ContainsRune("(,)", c) }) {
		column, masked := strings.CutSuffix(column, "!")
		name, id, _ := strings.Cut(column, "#")
		r.Columns = append(r.Columns, lineage.Column{Name: name, ID: lineage.ID(id), Masked: masked})
	}
	return r
}
