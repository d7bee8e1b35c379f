package databend

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// A record has the fields of all three operations.
type record struct {
	Operation string `json:"operation"`
	EventTime *int64 `json:"event_time"`
	QueryID   string `json:"query_id"`

	User      string `json:"user_name"`
	QueryHash string `json:"query_parameterized_hash"`
	Query     struct {
		ID          string   `json:"query_id"`
		Text        string   `json:"query_text"`
		DurationMS  *float64 `json:"query_duration_ms"`
		WrittenRows *int64   `json:"written_rows"`
		ScanRows    *int64   `json:"scan_rows"`
	} `json:"query_info"`
	Kind    lineage.EdgeKind `json:"lineage_kind"`
	Source  *endpoint        `json:"source"`
	Target  *endpoint        `json:"target"`
	Hash    string           `json:"column_lineage_hash"`
	Columns columnLineage    `json:"column_lineage"`

	SourceKey string  `json:"source_lineage_key"`
	TargetKey string  `json:"target_lineage_key"`
	ObjectID  *uint64 `json:"object_id"`
}

// lastMicrosecond ends the year 9999. A later time was written in nanoseconds.
const lastMicrosecond = 253402300799999999

// Decode reads one bare record. It gives no statement for an edge from
// Databend's own system tables.
func Decode(payload []byte, options Options) ([]lineage.Statement, error) {
	var r record
	if err := foreign.Unmarshal(payload, &r); err != nil {
		return nil, err
	}
	if r.EventTime == nil || *r.EventTime < 0 || *r.EventTime > lastMicrosecond {
		return nil, lineage.Invalidf("/event_time", "is required, in microseconds since 1970")
	}
	err := cmp.Or(foreign.Optional("/query_id", r.QueryID), foreign.Optional("/query_info/query_id", r.Query.ID))
	if err != nil {
		return nil, err
	}
	statement := lineage.Statement{
		Tenant:  options.Tenant,
		Order:   lineage.Order{Time: time.UnixMicro(*r.EventTime).UTC(), QueryID: cmp.Or(r.Query.ID, r.QueryID)},
		Details: lineage.Details{Origin: lineage.FromDatabend},
	}
	switch r.Operation {
	case "", "UPSERT_EDGE":
		statement.Details = r.details()
		if statement.Lineage, err = r.edge(options.Namespace); statement.Lineage == nil {
			return nil, err
		}
	case "DELETE_EDGE":
		err = cmp.Or(present("/source_lineage_key", r.SourceKey), present("/target_lineage_key", r.TargetKey), r.checkIdentity())
		if err != nil {
			return nil, err
		}
		statement.Withdrawn = []string{r.handle(options.Namespace, r.SourceKey, r.TargetKey)}
	case "DELETE_OBJECT":
		if r.ObjectID == nil {
			return nil, lineage.Invalidf("/object_id", "is required")
		}
		gone := lineage.Relation{Namespace: options.Namespace, ID: decimal(r.ObjectID)}
		statement.Catalog = []lineage.CatalogChange{{Op: lineage.Purge, Relation: gone}}
	default:
		return nil, lineage.Invalidf("/operation", "expected UPSERT_EDGE, DELETE_EDGE or DELETE_OBJECT, found %.40q", r.Operation)
	}
	return []lineage.Statement{statement}, nil
}

func (r *record) details() lineage.Details {
	return lineage.Details{
		Origin: lineage.FromDatabend,
		User:   foreign.Label(r.User), QueryHash: foreign.Label(r.QueryHash),
		QueryText:  lineage.CleanText(r.redactedText(), lineage.MaxQueryTextBytes),
		DurationMS: r.Query.DurationMS, WrittenRows: r.Query.WrittenRows, ScanRows: r.Query.ScanRows,
	}
}

// redactedText keeps "x" only where it is a name, since a session's sql_dialect may make it a string.
func (r *record) redactedText() string {
	return foreignsql.Redact(r.Query.Text, "databend", func(name string) bool {
		if r.Source != nil && r.Source.Name == name || r.Target != nil && r.Target.Name == name {
			return true
		}
		return r.Columns.has(name)
	})
}

func (r *record) checkIdentity() error {
	if r.Kind != lineage.CTAS && r.Kind != lineage.DML && r.Kind != lineage.CreateView {
		return lineage.Invalidf("/lineage_kind", "expected CTAS, DML or CREATE_VIEW, found %.40q", r.Kind)
	}
	return present("/column_lineage_hash", r.Hash)
}

// handle is Databend's identity of an edge, which is all that a deletion names.
func (r *record) handle(namespace, sourceKey, targetKey string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "databend %q %q %q %q %q", namespace, sourceKey, targetKey, r.Kind, r.Hash))
	return hex.EncodeToString(sum[:16])
}

func present(field, value string) error {
	if value == "" {
		return lineage.Invalidf(field, "is required")
	}
	return nil
}
