package dependents

import (
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// These bound the search paths under which one routine is bound: those that roles
// start with, and those that its callers set. Past either there is a gap.
const (
	maxRolesPaths     = 8
	maxInheritedPaths = 64
)

const reasonManyPaths = "it is called under too many search paths to be bound under each"

// An heir is a body that has no search path of its own, and so runs under its caller's.
type heir struct {
	bodyKey
	*routine.Definition
}

// A callee is what a text must hold to run some bodies: a routine's call, or the name of a table that has triggers.
type callee struct {
	schema, name string
	isCall       bool
}

func (c *Catalog) heirs() map[callee][]heir {
	heirs := map[callee][]heir{}
	add := func(by callee, d *routine.Definition, trigger pgtree.OID) {
		if d != nil && !d.Extension && d.SearchPath == "" {
			heirs[by] = append(heirs[by], heir{bodyKey{d.OID, trigger}, d})
		}
	}
	for _, d := range c.Routines {
		add(callee{d.Schema, d.Name, true}, d, 0)
	}
	for _, trigger := range c.triggers {
		own := c.Tables[trigger.Table]
		if own == nil {
			continue
		}
		for _, oid := range append([]pgtree.OID{trigger.Table}, own.Ancestors...) {
			if t := c.Tables[oid]; t != nil {
				add(callee{t.Relation.Database, t.Relation.Name, false}, c.Routines[trigger.Function], trigger.OID)
			}
		}
	}
	return heirs
}

// inheritedPaths returns the sorted search paths that each body may take from a caller's SET clause,
// at any depth. It goes by the bodies' texts, since their bindings rest on it.
func (c *Catalog) inheritedPaths() map[bodyKey][]string {
	heirs, setters := c.heirs(), map[string][]*routine.Definition{}
	for _, d := range c.Routines {
		if !d.Extension && d.SearchPath != "" {
			setters[d.SearchPath] = append(setters[d.SearchPath], d)
		}
	}
	inherited := map[bodyKey][]string{}
	for path, pending := range setters {
		reached, schemas := map[bodyKey]bool{}, catalog.SplitPath(path)
		reach := func(schema, name string, mayBeCall bool) {
			found := heirs[callee{schema, name, false}]
			if mayBeCall {
				found = slices.Concat(found, heirs[callee{schema, name, true}])
			}
			for _, h := range found {
				if !reached[h.bodyKey] {
					reached[h.bodyKey], pending = true, append(pending, h.Definition)
					inherited[h.bodyKey] = append(inherited[h.bodyKey], path)
				}
			}
		}
		for ; len(pending) > 0; pending = pending[1:] {
			for text := sqltext.NewCursor(pending[0].Source); !text.Done(); {
				qualifier, isQualified := text.PeekAt(-2), text.PeekAt(-1).Is(".")
				switch word := text.Next(); {
				case !word.IsName():
				case isQualified:
					reach(qualifier.Name(), word.Name(), text.At("("))
				default:
					for _, schema := range schemas {
						reach(schema, word.Name(), text.At("("))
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

// hasUntriedPaths reports whether a body may run under more search paths than it is bound under.
// Where each role's schema has its own copy of a routine, that copy is what the role calls.
func (b *bodyBinder) hasUntriedPaths(d *routine.Definition, inherited []string) bool {
	isCopy := func(other *routine.Definition) bool { return other.Schema != d.Schema }
	return len(inherited) > maxInheritedPaths ||
		b.hasMoreRolesPaths && d.SearchPath == "" && !slices.ContainsFunc(b.Catalog.routinesNamed[d.Name], isCopy)
}

// bareNames returns the names in a text that a search path may decide. A string may hold SQL, so all of its words count.
func bareNames(source string) (names []string) {
	for text := sqltext.NewCursor(source); !text.Done(); {
		isQualified := text.PeekAt(-1).Is(".")
		switch word := text.Next(); {
		case word.Kind == sqltext.String:
			names = append(names, sqltext.PossibleNames(word.Text)...)
		case word.IsName() && !isQualified:
			names = append(names, word.Name())
		}
	}
	return names
}
