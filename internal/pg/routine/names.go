package routine

// names are the variables of one block, within those of the blocks around it.
//
// A block's later declarations must stay out of sight of its earlier ones, as in
// DECLARE a int := b; b int. So each view of a block counts how many it sees.
type names struct {
	outer *names
	block *declarations
	count int
}

type declarations struct {
	label  string
	byName map[string]declaration
	count  int
}

type declaration struct {
	variable *Variable
	position int
}

// enter returns the names within a new block. n may be nil.
func (n *names) enter(label string) *names {
	return &names{outer: n, block: &declarations{label: label, byName: map[string]declaration{}}}
}

// with returns the names after one more declaration.
func (n *names) with(name string, variable *Variable) *names {
	n.block.byName[name] = declaration{variable, n.block.count}
	n.block.count++
	return &names{outer: n.outer, block: n.block, count: n.block.count}
}

func (n *names) own(name string) *Variable {
	if d, ok := n.block.byName[name]; ok && d.position < n.count {
		return d.variable
	}
	return nil
}

// lookup finds the variable with which a dotted name starts, and returns the parts
// after it. As in the server, a variable that hasFields denies cannot start a dotted
// name, which leaves that to a table of the same name.
func (n *names) lookup(parts []string, hasFields func(*Variable) bool) (*Variable, []string) {
	for ; n != nil && len(parts) > 0; n = n.outer {
		if len(parts) > 1 && n.block.label == parts[0] {
			if v := n.own(parts[1]); v != nil && (len(parts) == 2 || hasFields(v)) {
				return v, parts[2:]
			}
		}
		if v := n.own(parts[0]); v != nil && (len(parts) == 1 || hasFields(v)) {
			return v, parts[1:]
		}
	}
	return nil, nil
}

func anyVariable(*Variable) bool { return true }
