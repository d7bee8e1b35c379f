package replay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/controlflow"
)

// A Function is one state of a function or a procedure.
type Function struct {
	routine.Definition
	// Digest is a hash of its whole text.
	Digest string `json:",omitempty"`
	// Partial says that it was read from the state, which keeps no literals, or from
	// an older installation's note. The server is asked for the rest when that is needed.
	Partial bool `json:",omitempty"`

	// Ran are the lines whose dynamic SQL has been seen to run.
	Ran []int `json:",omitempty"`

	// code and names, which are all that its text may name, are worked out when they are first needed.
	code  *controlflow.Code
	names []string
}

func (f *Function) isTemporary() bool { return strings.HasPrefix(f.Schema, "pg_temp") }

type functionFields Function

// MarshalJSON leaves out the literals and the comments of the function's text.
func (f *Function) MarshalJSON() ([]byte, error) {
	saved := functionFields(*f)
	saved.Source, saved.Atomic, saved.Defaults, saved.Partial = "", "", "", true
	if f.Language == routine.SQL || f.Language == routine.PLpgSQL {
		saved.Source = sqltext.EmptyLiterals(f.Source)
	}
	return json.Marshal(saved)
}

// UnmarshalJSON also reads format 1, in which Name was qualified.
func (f *Function) UnmarshalJSON(data []byte) error {
	described := struct {
		*functionFields
		BareName string
	}{functionFields: (*functionFields)(f)}
	err := json.Unmarshal(data, &described)
	if bare := described.BareName; bare != "" {
		f.Schema, f.Name, f.Partial = strings.TrimSuffix(f.Name, "."+bare), bare, true
	}
	if f.Digest == "" && f.Source+f.Atomic != "" {
		f.Digest = keyOf(f.Source + f.Atomic)
	}
	return err
}

// ClosedGaps returns the gaps of routines' dynamic SQL that has been seen to run, and is counted as queries.
func (s *State) ClosedGaps() map[string]bool {
	closed := map[string]bool{}
	for _, f := range s.Functions {
		for _, line := range f.Ran {
			closed[f.DynamicGap(line)] = true
		}
	}
	return closed
}

func (c lookup) knownFunction(oid pgtree.OID) *Function {
	if f, changed := c.r.uncommitted[c.id].Functions[oid]; changed {
		return f
	}
	return c.r.Functions[oid]
}

// findFunction falls back on the server's present catalog, for a function that the
// log lacks, and for the rest of a partial one whose text is still the same.
func (c lookup) findFunction(oid pgtree.OID) *Function {
	f := c.knownFunction(oid)
	if f != nil && !f.Partial || !c.r.mayAsk(oid) {
		return f
	}
	var found []*Function
	found, c.r.err = c.r.options.Server.Functions(c.r.ctx, []pgtree.OID{oid})
	switch {
	case len(found) == 0:
	case f == nil:
		c.r.commit(changes{Functions: map[pgtree.OID]*Function{oid: found[0]}})
		return found[0]
	case f.Digest == "" || f.Digest == found[0].Digest:
		found[0].Schema, found[0].Name, found[0].Ran = f.Schema, f.Name, f.Ran
		*f = *found[0]
	}
	return f
}

// Definition implements routine.Definitions.
func (c lookup) Definition(oid pgtree.OID) *routine.Definition {
	f := c.findFunction(oid)
	if f == nil {
		return nil
	}
	if f.Partial && f.Returns == 0 { // An older note lacks its arguments too.
		return &routine.Definition{OID: oid, Schema: f.Schema, Name: f.Name, Kind: "f", Language: "an earlier form"}
	}
	return &f.Definition
}

// callersOf returns the functions whose meaning may rest on another's, as a routine.Library judges that.
func (c lookup) callersOf(callee pgtree.OID) (callers []pgtree.OID) {
	name := c.knownFunction(callee).Name
	for oid, f := range c.r.Functions {
		if f.names == nil {
			f.names = sqltext.PossibleNames(f.Source)
		}
		if _, named := slices.BinarySearch(f.names, name); (named || f.Atomic != "") && c.knownFunction(oid) != nil {
			callers = append(callers, oid)
		}
	}
	return callers
}

// readsTables reports whether a function's result may come from more than its arguments.
func (c lookup) readsTables(oid pgtree.OID) (reads bool) {
	c.following(func(catalog *routine.Catalog) { reads = pgtree.MayRead(catalog, oid) })
	return reads
}

// functionsNamed returns those of every schema that have a bare name, in OID order.
func (c lookup) functionsNamed(name string) (functions []*Function) {
	for _, oid := range c.r.functionsByName[name] {
		if f := c.knownFunction(oid); f != nil && f.Name == name {
			functions = append(functions, f)
		}
	}
	slices.SortFunc(functions, func(a, b *Function) int { return cmp.Compare(a.OID, b.OID) })
	return functions
}

func (c lookup) functionsNamedAny(names []string) (oids []pgtree.OID) {
	for _, name := range names {
		for _, f := range c.functionsNamed(name) {
			oids = append(oids, f.OID)
		}
	}
	return oids
}

func (c lookup) code(f *Function) *controlflow.Code {
	if f == nil {
		return controlflow.Opaque
	}
	if f.code == nil {
		c.findFunction(f.OID)
		f.code = controlflow.Of(&f.Definition)
	}
	return f.code
}
