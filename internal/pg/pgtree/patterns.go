package pgtree

import "strings"

// byPatterns stands in for Routines in a catalog that knows only Function.ReadsTables and Function.Sets.
type byPatterns struct{ Catalog }

func (c byPatterns) Routine(oid OID) *Routine {
	function := c.Function(oid)
	if function == nil {
		return nil
	}
	unknown := &Value{Kind: Unknown, Name: "function " + function.Name + " may read tables"}
	result := &Value{Kind: Computed, Operands: []*Value{unknown}}
	for n := range 10 {
		result.Operands = append(result.Operands, &Value{Kind: Argument, Number: n})
	}
	return &Routine{OID: oid, Name: function.Name, Plain: !function.ReadsTables, Result: result}
}

func (c byPatterns) Triggered(trigger Trigger) *Routine {
	names := trigger.Arguments[:min(len(trigger.Arguments), 1)]
	if trigger.Function >= FirstUserOID {
		function := c.Function(trigger.Function)
		if function == nil || strings.Contains(function.Sets, EveryColumn) {
			return nil
		}
		names = append(strings.Split(function.Sets, "\n"), names...)
	}
	routine := &Routine{}
	for _, name := range names {
		old := &Value{Kind: Field, Name: name, Operands: []*Value{{Kind: Argument}}}
		unknown := &Value{Kind: Unknown, Name: "a BEFORE trigger may set the value"}
		routine.Sets = append(routine.Sets, Member{Name: name, Value: &Value{Kind: Computed, Operands: []*Value{old, unknown}}})
	}
	return routine
}

func (byPatterns) Forms(_ *Routine, step *Step) []*Step { return []*Step{step} }
func (byPatterns) Recognize(*Routine, Logged) []*Step   { return nil }
