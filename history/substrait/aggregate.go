package substrait

import "headwater/history/plan"

func (l *lowering) aggregate(m *message, input site) row {
	groupings, listed := m.list("groupings"), m.list("grouping_expressions")
	severalSets := len(groupings) > 1
	l.hasGroupingSets = l.hasGroupingSets || severalSets
	numberFirst := severalSets && l.dialect.numberBeforeMeasures && !m.get("common").has("emit")

	keys := l.within(m, input, "grouping_expressions")
	for _, grouping := range groupings {
		l.spend(grouping, len(grouping.members))
		for _, position := range grouping.all("expression_references") {
			row{columns: keys}.at(position.number, grouping, "expression_references")
		}
	}
	switch {
	case len(listed) == 0:
		keys = l.keysOfSets(groupings, input)
	case numberFirst:
		keys = l.distinct(listed, keys)
	case l.dialect.dataFusion && !severalSets:
		if distinct := l.distinct(listed, keys); len(distinct) < len(keys) {
			if l.repeatsKey = m; l.dialect.keysOnce {
				keys = distinct
			}
		}
	}
	l.decide(plan.Aggregate, keys...)

	var number, measures []value
	if severalSets && !l.dialect.unnumberedSets {
		number = []value{{}}
	}
	for _, measure := range m.list("measures") {
		function := measure.require("measure", "an aggregate function")
		measures = append(measures, l.function(plan.AggregateExpr, function, input, operands{filter: l.within(measure, input, "filter")}))
	}
	if numberFirst {
		return row{columns: keys}.with(number...).with(measures...)
	}
	return row{columns: keys}.with(measures...).with(number...)
}

// keysOfSets reads the keys of an old plan, where each grouping set spells out its own.
func (l *lowering) keysOfSets(groupings []*message, input site) (keys []value) {
	var spelled []*message
	for _, grouping := range groupings {
		spelled = append(spelled, grouping.list("grouping_expressions")...)
		keys = append(keys, l.within(grouping, input, "grouping_expressions")...)
	}
	if len(groupings) == 1 {
		return keys
	}
	return l.distinct(spelled, keys)
}

// distinct keeps the first of the keys whose expressions were sent alike.
func (l *lowering) distinct(expressions []*message, keys []value) (kept []value) {
	seen := map[string]bool{}
	for i, e := range expressions {
		l.spend(e, len(e.raw)/bytesOfOneWork)
		if !seen[string(e.raw)] {
			seen[string(e.raw)] = true
			kept = append(kept, keys[i])
		}
	}
	return kept
}
