package history

import "headwater/history/plan"

func (e *envelope) substrait() *plan.Plan {
	e.Expected("a native plan, since this build does not read Substrait")
	return nil
}

// relocate makes an error in a lowered plan point at the field that it came from.
func (e *envelope) relocate(err error) error { return err }
