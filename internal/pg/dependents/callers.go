package dependents

import (
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// maxInheritedPaths bounds the SET clauses under which one routine is bound. Past it there is a gap.
const maxInheritedPaths = 64

const reasonManyPaths = "it is called under too many search paths to be bound under each"

// inheritedPaths returns the sorted search paths that each routine may take from a caller's SET clause,
// at any depth. It goes by the bodies' texts, since their bindings rest on it.
func (c *Catalog) inheritedPaths() map[pgtree.OID][]string {
	type name struct{ schema, name string }
	heirs, setters := map[name][]*routine.Definition{}, map[string][]*routine.Definition{}
	for _, d := range c.Routines {
		switch {
		case d.Extension:
		case d.SearchPath != "":
			setters[d.SearchPath] = append(setters[d.SearchPath], d)
		default:
			heirs[name{d.Schema, d.Name}] = append(heirs[name{d.Schema, d.Name}], d)
		}
	}
	inherited := map[pgtree.OID][]string{}
	for path, pending := range setters {
		reached, schemas := map[name]bool{}, catalog.SplitPath(path)
		reach := func(called name) {
			if len(heirs[called]) > 0 && !reached[called] {
				reached[called], pending = true, append(pending, heirs[called]...)
				for _, d := range heirs[called] {
					inherited[d.OID] = append(inherited[d.OID], path)
				}
			}
		}
		for ; len(pending) > 0; pending = pending[1:] {
			for text := sqltext.NewCursor(pending[0].Source); !text.Done(); {
				qualifier, isQualified := text.PeekAt(-2), text.PeekAt(-1).Is(".")
				switch word := text.Next(); {
				case !word.IsName() || !text.At("("):
				case isQualified:
					reach(name{qualifier.Name(), word.Name()})
				default:
					for _, schema := range schemas {
						reach(name{schema, word.Name()})
					}
				}
			}
		}
	}
	for _, paths := range inherited {
		slices.Sort(paths)
	}
	return inherited
}
