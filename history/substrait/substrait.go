// Package substrait lowers Substrait plans, old and current, to Headwater's
// own. docs/reference/substrait.md says what each construct gives.
package substrait

import (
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
