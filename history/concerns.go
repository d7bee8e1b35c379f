package history

import (
	"bytes"
	"cmp"
	"slices"

	"headwater/history/databend"
	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/history/openlineage"
	"headwater/history/trino"
	"headwater/lineage"
)

// maxConcerned bounds the tables of one dead letter. With more, it holds for all.
const maxConcerned = 1000

// Concerns tells what a record that Decode rejects was about: its namespace, and the
// tables that it names, by the last part of their names. A gate fails for those.
//
// A list that lacked a table would let a gate pass. So where it cannot be sure of
// the whole list it gives none, and where not of one namespace, an empty one.
func Concerns(payload []byte, options Options) (namespace string, tables []string) {
	if len(payload) > lineage.MaxRecordBytes {
		return "", nil
	}
	payload = bytes.TrimPrefix(payload, byteOrderMark)
	var found foreign.Concerns
	switch shapeOf(payload) {
	case openLineageEvent:
		found = openlineage.Concerns(payload, options.NamespaceAliases)
	case databendRecord:
		found = databend.Concerns(payload, options.namespaceOf(""))
	case databendJSONLine, databendTextLine:
		found.Namespaces = []string{options.namespaceOf("")}
	case trinoEvent:
		found = trino.Concerns(payload, options.forTrino(""))
	case standInRecord:
		s := readStandIn(payload)
		found = foreign.Concerns{Namespaces: []string{s.Namespace}, Tables: s.Named}
	default:
		found = nativeConcerns(payload, options)
	}
	if namespaces := distinct(found.Namespaces); len(namespaces) == 1 && isName(namespaces[0]) {
		namespace = namespaces[0]
	}
	if len(found.Tables) == 0 {
		return namespace, nil
	}
	tables = distinct(append(found.Tables, foreignsql.TablesNamed(RedactSQL(found.SQL))...))
	if len(tables) > maxConcerned || slices.ContainsFunc(tables, func(name string) bool { return !isName(name) }) {
		return namespace, nil
	}
	return namespace, tables
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func isName(name string) bool { return name != "" && lineage.CheckName(name) == nil }

// A glimpsedRelation has only the fields of a relation that say which it is.
type glimpsedRelation struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Base      *glimpsedRelation `json:"base"`
}

type holdsRelation struct {
	Relation *glimpsedRelation `json:"relation"`
}

type glimpsedEvent struct {
	QueryID   any      `json:"query_id"`
	Namespace string   `json:"namespace"`
	QueryText string   `json:"query_text"`
	Named     []string `json:"named_tables"`
	Plan      struct {
		Relations []*glimpsedRelation `json:"relations"`
	} `json:"plan"`
	Catalog    []holdsRelation `json:"catalog"`
	Dependents []struct {
		Uses     []holdsRelation `json:"uses"`
		Routines []string        `json:"routines"`
		Gaps     []string        `json:"gaps"`
	} `json:"dependents"`
	Substrait *struct {
		Plan   any               `json:"plan"`
		Target *glimpsedRelation `json:"target"`
	} `json:"substrait"`
	BlindSpots []struct{} `json:"blind_spots"`
}

func nativeConcerns(payload []byte, options Options) (found foreign.Concerns) {
	var e glimpsedEvent
	if foreign.Unmarshal(payload, &e) != nil || e.QueryID == nil {
		return found
	}
	relations, isWhole := e.Plan.Relations, len(e.BlindSpots) == 0
	for _, change := range e.Catalog {
		relations = append(relations, change.Relation)
	}
	for _, dependent := range e.Dependents {
		isWhole = isWhole && len(dependent.Routines) == 0 && len(dependent.Gaps) == 0
		for _, use := range dependent.Uses {
			relations = append(relations, use.Relation)
		}
	}
	found = foreign.Concerns{Namespaces: []string{options.namespaceOf(e.Namespace)}, Tables: e.Named, SQL: e.QueryText}
	if e.Substrait != nil {
		read := substraitTables(e.Substrait.Plan)
		isWhole = isWhole && len(read) > 0
		found.Tables, relations = append(found.Tables, read...), append(relations, e.Substrait.Target)
	}
	for _, relation := range relations {
		for ; relation != nil; relation = relation.Base {
			found.Add(options.namespaceOf(cmp.Or(relation.Namespace, e.Namespace)), relation.Name)
		}
	}
	if !isWhole {
		found.Tables = nil
	}
	return found
}

// substraitTables returns the tables that a plan in JSON names. A file counts as one without a name.
func substraitTables(plan any) (tables []string) {
	switch plan := plan.(type) {
	case []any:
		for _, item := range plan {
			tables = append(tables, substraitTables(item)...)
		}
	case map[string]any:
		for key, value := range plan {
			switch key {
			case "namedTable", "named_table", "namedObject", "named_object", "localFiles", "local_files":
				object, _ := value.(map[string]any)
				var last string
				if names, _ := object["names"].([]any); len(names) > 0 {
					last, _ = names[len(names)-1].(string)
				}
				tables = append(tables, last)
			default:
				tables = append(tables, substraitTables(value)...)
			}
		}
	}
	return tables
}
