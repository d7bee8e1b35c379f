package replay

import (
	"encoding/json"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A Function is one state of a function or a procedure.
type Function struct {
	catalog.FunctionSnapshot
	BareName string
	undoing
	outline
}

// UnmarshalJSON keeps only the outline of the source that the server sends.
func (f *Function) UnmarshalJSON(data []byte) error {
	type fields Function
	described := struct {
		*fields
		Language, Source string
	}{fields: (*fields)(f)}
	err := json.Unmarshal(data, &described)
	if described.Language == "sql" {
		f.outline = outlineOfSQLFunction(described.Source)
	} else if described.Source != "" {
		f.outline = outlineOf(described.Source)
	}
	return err
}

// functionsNamed returns those of every schema, since a call stack gives only a bare name.
func (r *Replayer) functionsNamed(name string) []*Function {
	if r.functionsByName == nil {
		r.functionsByName = map[string][]*Function{}
		add := func(functions map[pgtree.OID]*Function) {
			for _, f := range functions {
				if f != nil {
					r.functionsByName[f.BareName] = append(r.functionsByName[f.BareName], f)
				}
			}
		}
		add(r.Functions)
		for _, d := range r.Pending {
			add(d.Functions)
		}
	}
	return r.functionsByName[name]
}

func (r *Replayer) undoingOf(name string) (u undoing) {
	functions := r.functionsNamed(name)
	if len(functions) == 0 {
		return undoing{Catches: true, RollsBack: true}
	}
	for _, f := range functions {
		u = u.or(f.undoing)
	}
	return u
}

// timesCalled counts, up to many, how often the code of an outline may call a
// function, at any depth. A call by a trigger or by a computed name is not seen.
func (r *Replayer) timesCalled(start outline, target string) int {
	times, open, recursive := map[string]int{}, map[string]bool{}, map[string]bool{}
	var through func(name string) int
	from := func(o outline) (sum int) {
		for name, calls := range o.Calls {
			sum = min(sum+calls*through(name), many)
		}
		return sum
	}
	through = func(name string) int {
		if n, visited := times[name]; visited {
			recursive[name] = recursive[name] || open[name]
			return n
		}
		times[name], open[name] = 0, true
		n := 0
		for _, f := range r.functionsNamed(name) {
			n = max(n, from(f.outline))
		}
		if n += count(name == target); n > 0 && recursive[name] {
			n = many
		}
		times[name], open[name] = n, false
		return n
	}
	return from(start)
}

// utilitiesAt returns the texts that a utility statement in a function of
// LANGUAGE sql may have. There are several where functions share a name.
func (r *Replayer) utilitiesAt(site serverlog.Site) (texts []string) {
	for _, f := range r.functionsNamed(site.Call().Name) {
		if text := f.Utilities[site.Index]; text != "" {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
