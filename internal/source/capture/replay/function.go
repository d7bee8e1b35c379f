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

	code *controlflow.Code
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

// withCallers returns the given functions, and all that may call one of them by name.
func (c lookup) withCallers(functions []*Function) (oids []pgtree.OID) {
	for i := 0; i < len(functions); i++ {
		name := functions[i].Name
		for _, caller := range c.r.Functions {
			mayCall := caller.Atomic != "" || strings.Contains(strings.ToLower(caller.Source), strings.ToLower(name))
			if mayCall && !slices.Contains(functions, caller) {
				functions = append(functions, caller)
			}
		}
		oids = append(oids, functions[i].OID)
	}
	return oids
}

// readsTables reports whether a function's result may come from more than its arguments.
func (c lookup) readsTables(oid pgtree.OID) (reads bool) {
	c.following(nil, func(catalog *routine.Catalog) { reads = pgtree.MayRead(catalog, oid) })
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

// functionsCalledIn returns all that a text may call by name.
func (c lookup) functionsCalledIn(text string) (oids []pgtree.OID) {
	for _, name := range calledNames(text) {
		for _, f := range c.functionsNamed(name) {
			oids = append(oids, f.OID)
		}
	}
	return oids
}

func (c lookup) code(f *Function) *controlflow.Code {
	if f == nil {
		return opaqueCode
	}
	if f.code == nil {
		c.findFunction(f.OID)
		f.code = compile(&f.Definition)
	}
	return f.code
}

func compile(d *routine.Definition) *controlflow.Code {
	if d.Language != routine.SQL {
		body, err := routine.Parse(d)
		if err != nil {
			return opaqueCode
		}
		return controlflow.Compile(body)
	}
	var texts []string
	for _, st := range sqltext.Split(d.Source) {
		texts = append(texts, st.Text)
	}
	if stored, err := pgtree.Parse(d.Atomic); d.Atomic != "" && err == nil {
		texts = make([]string, len(stored.Queries()))
	}
	if len(texts) == 0 {
		return opaqueCode
	}
	return controlflow.Sequence(texts...)
}
