package pgtree

import "headwater/history/plan"

// A union is a whole tree of set operations, flattened, so that a thousand
// branches do not nest a thousand deep.
type union struct {
	owner *scope
	node  plan.Node
	// branches are those whose values reach the result.
	branches []*scope
	// wanted runs parallel to node.Outputs. A recursive branch asks for outputs
	// before all branches are known, so rows are filled in afterwards.
	wanted []wantedColumn
	fields map[string]plan.Symbol
	filled int
	busy   bool
}

type wantedColumn struct {
	number int
	fields path
}

// A role says what the operations above a branch do with its rows.
type role struct{ output, grouped, compared bool }

const unionOperation = 1

func (s *scope) lowerSetOperation(operation node) {
	u := &union{owner: s, node: plan.Node{Op: plan.UnionAll}, busy: true}
	s.inputs, s.choices = append(s.inputs, &u.node), append(s.choices, &u.node)
	s.outputs.define = u.output
	u.add(operation, role{output: true})
	u.node.Rows, u.busy = make([][]plan.Expr, len(u.branches)), false
	u.fill()
}

func (u *union) add(operation node, role role) {
	s := u.owner
	if operation.kind() == "SETOPERATIONSTMT" {
		isUnion := operation.int("op") == unionOperation
		role.compared = role.compared || !isUnion
		role.grouped = role.grouped || isUnion && role.output && !operation.bool("all")
		u.add(operation.get("larg"), role)
		if !isUnion {
			role.output, role.grouped = false, false
		}
		u.add(operation.get("rarg"), role)
		return
	}
	index := operation.int("rtindex")
	if index < 1 || index > len(s.sources) {
		s.fail(errMalformed)
		return
	}
	branch := s.subquery(s.sources[index-1].entry.get("subquery"))
	if role.output {
		u.branches = append(u.branches, branch)
		u.node.Inputs = append(u.node.Inputs, branch.top)
	} else {
		s.inputs = append(s.inputs, branch.top)
	}
	for n := 1; n <= branch.visible; n++ {
		key := plan.Ref(branch.outputs.column(n, nil))
		if role.compared {
			s.filters = append(s.scratch.keys.grow(s.filters), key)
		}
		if role.grouped {
			s.groups = append(s.scratch.keys.grow(s.groups), key)
		}
	}
}

func (u *union) output(n int, fields path) plan.Expr {
	if len(fields) > 0 {
		// A recursive branch asks for a field again while it is being filled in.
		key := fields.key(n)
		if symbol, known := u.fields[key]; known {
			return plan.Ref(symbol)
		}
		if u.fields == nil {
			u.fields = map[string]plan.Symbol{}
		}
		u.fields[key] = u.owner.symbols + 1
	}
	symbol := u.owner.newSymbol()
	u.node.Outputs = append(u.node.Outputs, symbol)
	u.wanted = append(u.wanted, wantedColumn{n, fields})
	u.fill()
	return plan.Ref(symbol)
}

func (u *union) fill() {
	if u.busy {
		return
	}
	u.busy = true
	for ; u.filled < len(u.wanted) && u.owner.spend(len(u.branches)); u.filled++ {
		column := u.wanted[u.filled]
		for i, branch := range u.branches {
			if u.node.Rows[i] == nil {
				u.node.Rows[i] = make([]plan.Expr, 0, branch.visible)
			}
			u.node.Rows[i] = append(u.node.Rows[i], plan.Ref(branch.outputs.column(column.number, column.fields)))
		}
	}
	u.busy = false
}
