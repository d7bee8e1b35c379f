package pgtree

// MayRead reports whether a function's result may come from more than its arguments.
func MayRead(routines Routines, function OID) bool {
	routine := routines.Routine(function, "")
	if routine == nil || routine.Result != nil && isUnknown(routine.Result) {
		return true
	}
	return anyStep(routines, []*Routine{routine}, func(step *Step) bool {
		return step.Gap != "" || step.Tree != nil && len(step.Tree.Relations()) > 0
	})
}

// isUnknown holds for the result of a routine whose body cannot be read.
func isUnknown(result *Value) bool {
	for _, operand := range result.Operands {
		if operand != nil && operand.Kind == Unknown {
			return true
		}
	}
	return result.Kind == Unknown
}

// HasColumn reports whether an expression about one table, such as a generated column's, names an attnum.
func (t *Tree) HasColumn(attnum int) bool {
	for i := range t.spans {
		if n := (node{t, uint32(i)}); n.kind() == "VAR" && n.int("varattno") == attnum {
			return true
		}
	}
	return false
}
