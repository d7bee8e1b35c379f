package pgtree

import (
	"slices"
	"strings"
)

// Demands are what a statement needs when it runs, beyond what binding and planning look at.
//
// They are read from the tree that debug_print_rewritten gives. There the server has
// already put views, rules, defaults and row policies in their places.
type Demands struct {
	Writes []RowWrite
	// Sequences are those that it draws from or sets by name, as a serial column's default does.
	Sequences []OID
	// UnnamedSequence says that it also does so with one that the text leaves open.
	UnnamedSequence bool
	// Denied are the relations of which row security leaves it no row at all.
	Denied []OID
	// Types are those of its values that users defined.
	Types []OID
}

// A RowWrite is an Insert, an Update or a Delete, alone or as a part of a MERGE or an upsert.
type RowWrite struct {
	Relation OID
	Command  Command
	// Given are the attnums that get a value. Nulled are those that get DEFAULT, and have none.
	Given, Nulled []int
	// GivenNull are those of Given for which the text says NULL.
	GivenNull []int
}

// Demands returns those of a rewritten tree.
func (t *Tree) Demands() Demands {
	var d Demands
	for i := range t.spans {
		n := node{t, uint32(i)}
		kind := n.kind()
		switch kind {
		case "QUERY":
			d.addWrites(&level{query: n})
		case "RANGETBLENTRY":
			if slices.ContainsFunc(n.get("securityQuals").items(), isFalse) {
				d.Denied = append(d.Denied, n.oid("relid"))
			}
		case "FUNCEXPR":
			d.addSequence(n)
		}
		if field := typeFields[kind]; field != "" && n.oid(field) >= FirstUserOID {
			d.Types = append(d.Types, n.oid(field))
		}
	}
	for _, list := range []*[]OID{&d.Sequences, &d.Denied, &d.Types} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return d
}

func (d *Demands) addWrites(l *level) {
	if l.query.int("resultRelation") == 0 {
		return
	}
	target := l.entry(l.query.int("resultRelation")).oid("relid")
	add := func(command Command, assignments node) {
		if command != Insert && command != Update && command != Delete {
			return
		}
		write := RowWrite{Relation: target, Command: command}
		for entry := range assignments.children() {
			switch {
			case entry.junk():
			case l.lacksDefault(entry.get("expr")):
				write.Nulled = append(write.Nulled, entry.int("resno"))
			default:
				write.Given = append(write.Given, entry.int("resno"))
				if value := withoutCasts(entry.get("expr")); value.kind() == "CONST" && value.bool("constisnull") {
					write.GivenNull = append(write.GivenNull, entry.int("resno"))
				}
			}
		}
		d.Writes = append(d.Writes, write)
	}
	add(commandOf(l.query), l.query.get("targetList"))
	for action := range l.query.get("mergeActionList").children() {
		add(commandOf(action), action.get("targetList"))
	}
	if assignments := l.query.get("onConflict").get("onConflictSet"); !assignments.null() {
		add(Update, assignments)
	}
	for option := range l.query.get("withCheckOptions").children() {
		if isFalse(option.get("qual")) {
			d.Denied = append(d.Denied, target)
		}
	}
}

// lacksDefault reports whether the server put a null in the place of DEFAULT, in any of a statement's rows.
// Such a null stands nowhere in the text.
func (l *level) lacksDefault(expr node) bool {
	switch expr = withoutCasts(expr); expr.kind() {
	case "CONST":
		return expr.bool("constisnull") && expr.int("location") < 0
	case "VAR":
		index, column, _ := expr.variable()
		for row := range l.entry(index).get("values_lists").children() {
			if value := withoutCasts(row.item(column - 1)); value.kind() == "CONST" && l.lacksDefault(value) {
				return true
			}
		}
	}
	return false
}

func (d *Demands) addSequence(call node) {
	if !slices.Contains([]OID{nextval, currval, setval, setvalWithFlag}, call.oid("funcid")) {
		return
	}
	if argument := call.get("args").item(0); argument.kind() == "CONST" && !argument.bool("constisnull") {
		d.Sequences = append(d.Sequences, OID(smallConstant(argument)))
	} else if withoutCasts(argument).kind() == "CONST" {
		d.UnnamedSequence = true
	}
}

func isFalse(expr node) bool {
	const boolean = 16
	return expr.kind() == "CONST" && expr.oid("consttype") == boolean && !expr.bool("constisnull") &&
		smallConstant(expr) == 0
}

// smallConstant reads an OID or a boolean, which the server prints as its bytes, the lowest first: 4 [ 1 64 0 0 … ].
func smallConstant(constant node) (value uint32) {
	_, rest, _ := strings.Cut(constant.scalar("constvalue"), "[")
	for shift := 0; shift < 32; shift += 8 {
		var token string
		token, rest = cutToken(rest)
		number, _ := cutInt(token)
		value |= uint32(uint8(number)) << shift
	}
	return value
}
