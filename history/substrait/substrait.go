// Package substrait lowers Substrait plans, old and current, to Headwater's
// own. docs/substrait.md says what each construct gives.
package substrait

import (
	"strings"

	"headwater/history/plan"
	"headwater/lineage"
)

// newestVersion is that of the descriptors in go.mod.
const newestVersion = "0.109"

// A Source is the "substrait" field of an event.
type Source struct {
	// Plan is a substrait.Plan, as JSON or else as protobuf.
	Plan []byte
	JSON bool
	// Target and Statement say where a plain query's result goes.
	Target    *lineage.Relation
	Statement plan.Statement
}

// Lower returns the source's plan, and the catalog changes that its DDL makes.
// Every error is a *lineage.RejectError whose Field is relative to the source.
func Lower(source Source) (*plan.Plan, []lineage.CatalogChange, error) {
	var root *message
	if err := catch(func() {
		if source.JSON {
			root = decodeJSON(source.Plan)
		} else {
			root = decodeProtobuf(source.Plan)
		}
	}); err != nil {
		return nil, nil, err
	}
	l, err := lowerInDialect(root, source)
	if err != nil {
		return nil, nil, err
	}
	return l.plan, l.catalog, nil
}

// An envelopeError is a rejection of the target or the statement, not of the plan.
type envelopeError struct{ err *lineage.RejectError }

func catch(do func()) (err *lineage.RejectError) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case rejection:
			err = cause.err.Under("plan")
		case envelopeError:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}

// lowerInDialect allows for producers whose projects, lacking an emit, output
// their expressions alone and not their input before them.
func lowerInDialect(root *message, source Source) (*lowering, *lineage.RejectError) {
	attempt := func(dialect dialect) (l *lowering, err *lineage.RejectError) {
		l = newLowering(root, source, dialect)
		return l, catch(l.lowerPlan)
	}
	producer := strings.ToLower(root.get("version").text("producer"))
	duckDB, dataFusion := strings.Contains(producer, "duckdb"), strings.Contains(producer, "datafusion")
	bare, emitting := countProjects(root)
	if !duckDB && !dataFusion || bare == 0 || emitting > 0 {
		return attempt(standard)
	}
	short, shortErr := attempt(expressionsOnly)
	if dataFusion && shortErr == nil {
		return short, nil // Ever since it followed the standard, it has always sent an emit.
	}
	full, fullErr := attempt(standard)
	switch {
	case fullErr != nil:
		return short, shortErr
	case shortErr != nil:
		return full, nil
	default:
		return attempt(ambiguous)
	}
}

// A dialect says what a project without an emit outputs.
type dialect int

const (
	standard dialect = iota
	expressionsOnly
	// ambiguous reads as expressionsOnly, and reports a gap.
	ambiguous
)

func countProjects(m *message) (bare, emitting int) {
	if m.schema.name == "ProjectRel" {
		if kind, _ := m.get("common").choice("emit_kind"); kind == "" {
			bare++
		} else {
			emitting++
		}
	}
	for _, member := range m.members {
		if member.message != nil {
			b, e := countProjects(member.message)
			bare, emitting = bare+b, emitting+e
		}
	}
	return bare, emitting
}
