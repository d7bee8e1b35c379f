package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
)

// hstoreRules are by the functions' names in C.
var hstoreRules = map[string]pgtree.JSONRule{
	"hstore_from_record": pgtree.Converts, "hstore_to_json": pgtree.Converts, "hstore_to_jsonb": pgtree.Converts,
	"hstore_to_json_loose": pgtree.Converts, "hstore_to_jsonb_loose": pgtree.Converts,
	"hstore_fetchval": pgtree.TakesKey, "hstore_from_text": pgtree.BuildsObject,
	"hstore_akeys": pgtree.ListsKeys, "hstore_skeys": pgtree.ListsKeys, "hstore_each": pgtree.ListsPairs,
	"hstore_exists": pgtree.TestsKeys, "hstore_exists_any": pgtree.TestsKeys, "hstore_exists_all": pgtree.TestsKeys,
	"hstore_populate_record": pgtree.FillsRecord, "hstore_concat": pgtree.Merges,
	"hstore_delete": pgtree.DeletesKeys, "hstore_delete_array": pgtree.DeletesKeys, "hstore_delete_hstore": pgtree.Compares,
}

// summarizeCompiled goes by what is known of functions in C: they compute from their arguments,
// unless they return rows that may change.
func (s *summarizer) summarizeCompiled(inputs []*value, trigger *pgtree.Trigger, newRow *value) {
	d := s.definition
	reason := "function " + d.Schema + "." + d.Name + " may read tables"
	switch {
	case trigger != nil:
		s.Sets = compiledTriggerSets(d, trigger.Arguments, newRow)
	case strings.HasSuffix(d.Library, "dblink"), d.ReturnsSet && !d.Immutable:
		s.Result = computedFrom(append(inputs, unknown(reason))...)
		if d.ReturnsSet {
			s.Rows = []*value{unknown(reason)}
		}
	case s.fold != nil:
		s.summarizeFold(inputs)
	case len(d.Parts) > 0:
		all := computedFrom(inputs...)
		for _, part := range d.Parts { // It is unknown which takes what.
			inputs = append(inputs, s.callPart(part, slices.Repeat([]*value{all}, len(d.Arguments)+1)...))
		}
		s.Result = computedFrom(inputs...)
	default:
		if s.Plain, s.Result = true, computedFrom(inputs...); strings.HasSuffix(d.Library, "hstore") {
			s.JSON = hstoreRules[d.Source]
		}
	}
}

// A fold is how an ordinary aggregate comes to its result.
type fold struct {
	// Transition takes the state and the arguments, and Final, which may be zero, the state.
	Transition, Final pgtree.OID
	// TakesFirst says that the first row's argument becomes the state as it is.
	TakesFirst bool
}

const foldSQL = `
SELECT pg_catalog.jsonb_build_object('Transition', aggtransfn::oid::int8, 'Final', aggfinalfn::oid::int8,
  'TakesFirst', proisstrict AND agginitval IS NULL)
FROM pg_catalog.pg_aggregate JOIN pg_catalog.pg_proc p ON p.oid = aggtransfn WHERE aggfnoid = $1::oid AND aggkind = 'n'`

func (b *binding) bindAggregate() {
	if len(b.definition.Parts) > 0 {
		for _, found := range query[*fold](b, foldSQL, uint32(b.definition.OID)) {
			b.fold = found
		}
	}
}

// summarizeFold leaves out the parts for parallel and moving use, which must give the same result.
func (s *summarizer) summarizeFold(inputs []*value) {
	state := &value{Kind: pgtree.Either}
	state.Operands = []*value{s.callPart(s.fold.Transition, append([]*value{state}, inputs...)...)}
	if s.fold.TakesFirst && len(inputs) > 0 {
		state.Operands = append(state.Operands, inputs[0])
	}
	if s.Folds, s.Result = true, state; s.fold.Final != 0 {
		s.Result = s.callPart(s.fold.Final, state)
	}
}

func (s *summarizer) callPart(function pgtree.OID, operands ...*value) *value {
	if function < pgtree.FirstUserOID {
		return computedFrom(operands...)
	}
	call := &value{Kind: pgtree.Called, Function: function, Operands: operands, Name: s.callersPath}
	s.Steps = append(s.Steps, &pgtree.Step{Line: 1, Call: call, SearchPath: s.callersPath})
	return call
}

// compiledTriggerSets knows the triggers that come with PostgreSQL. By custom,
// the first argument names the column to set.
func compiledTriggerSets(d *Definition, arguments []string, row *value) []pgtree.Member {
	if len(arguments) == 0 || fieldOf(row, 0, arguments[0]) == nil {
		return nil
	}
	set := pgtree.Member{Name: arguments[0]}
	switch d.Source { // the function's name in C
	case "moddatetime", "insert_username":
		set.Value = constant()
	case "autoinc", "lo_manage", "check_primary_key":
		return nil
	case "tsvector_update_trigger_byid", "tsvector_update_trigger_bycolumn":
		set.Value = computedFrom()
		for i, name := range arguments {
			if i > 1 || i == 1 && strings.HasSuffix(d.Source, "bycolumn") {
				set.Value.Operands = append(set.Value.Operands, fieldOf(row, 0, name))
			}
		}
	default:
		set.Value = computedFrom(fieldOf(row, 0, set.Name), unknown("trigger function "+d.Name+" may set the value"))
	}
	return []pgtree.Member{set}
}
