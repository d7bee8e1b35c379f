package pgtree

import "slices"

// named is what a tree names by OID. Many ask, so it is gathered once.
type named struct {
	// calls are those of every function that is not ordinary, in the order of the text.
	calls []namedCall
	// entries are the range table entries of users' relations.
	entries []node
	// domains are the users' domains to which it converts a value.
	domains []OID
}

type namedCall struct {
	node
	function OID
}

func (t *Tree) named() *named {
	if known := t.gathered.Load(); known != nil {
		return known
	}
	found := &named{}
	for i := range t.spans {
		if n := (node{t, uint32(i)}); n.kind() == "RANGETBLENTRY" && n.oid("relid") >= FirstUserOID {
			found.entries = append(found.entries, n)
		} else if n.kind() == "COERCETODOMAIN" && n.oid("resulttype") >= FirstUserOID {
			found.domains = append(found.domains, n.oid("resulttype"))
		} else if function := calledFunction(n); !isOrdinary(function) {
			found.calls = append(found.calls, namedCall{n, function})
		}
	}
	t.gathered.Store(found)
	return found
}

// Relations returns the sorted OIDs of the users' relations that t names.
func (t *Tree) Relations() (oids []OID) {
	for _, entry := range t.named().entries {
		oids = append(oids, entry.oid("relid"))
	}
	slices.Sort(oids)
	return slices.Compact(oids)
}

// Functions returns the sorted OIDs of the users' functions that t calls.
func (t *Tree) Functions() (oids []OID) {
	for _, call := range t.named().calls {
		if call.function >= FirstUserOID {
			oids = append(oids, call.function)
		}
	}
	slices.Sort(oids)
	return slices.Compact(oids)
}
