package dependents

import (
	"context"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A bodyKey tells one body from the others. A trigger's function is bound once for each trigger.
type bodyKey struct{ routine, trigger pgtree.OID }

// A body is what a routine's statements were bound to.
type body struct {
	// version covers all that was bound, and words are the names on whose meaning the result rests.
	version string
	words   []string

	uses        []lineage.Use
	calls       []pgtree.OID
	gaps, named []string
	// locked says that it must be tried again.
	locked bool
}

// One role stands for each search path that roles start with.
const pathOwnersSQL = `
SELECT pg_catalog.min(rolname::text)
FROM pg_catalog.pg_db_role_setting JOIN pg_catalog.pg_roles r ON r.oid = setrole, pg_catalog.unnest(setconfig) setting
WHERE setting LIKE 'search\_path=%'
  AND setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
GROUP BY setting ORDER BY 1`

// A bodyBinder binds the routines of one Update.
type bodyBinder struct {
	*Tracker
	*Update
	bodies map[bodyKey]*body
	// reaches holds the database's own first, once a routine has needed them.
	reaches           []*catalog.Reach
	hasMoreRolesPaths bool
	// inherited is made when first needed: see Catalog.inheritedPaths.
	inherited map[bodyKey][]string
}

func (b *bodyBinder) routine(ctx context.Context, d *routine.Definition, hasTrigger bool) (lineage.Dependent, error) {
	c := b.Catalog
	dependent := c.newDependent(lineage.RoutineDependent, d.Schema, RoutineName(c.Identity.Database, d))
	dependent.Version, dependent.Text = d.Version(), b.textOf(d)
	if hasTrigger { // What it names depends on the table, so each trigger has that.
		return dependent, nil
	}
	bound, err := b.body(ctx, d, nil)
	if err != nil {
		return dependent, err
	}
	dependent.Uses, dependent.Gaps, dependent.Named = bound.uses, bound.gaps, bound.named
	c.AddCalls(&dependent, slices.Concat(bound.calls, d.Parts))
	return dependent, nil
}

// textOf gives no text in a language whose literals and comments we cannot tell.
func (t *Tracker) textOf(d *routine.Definition) string {
	if d.Language != routine.SQL && d.Language != routine.PLpgSQL && t.options.QueryText != sqltext.Full {
		return ""
	}
	return lineage.CleanText(t.options.QueryText.Apply(d.Source), lineage.MaxQueryTextBytes)
}

func (b *bodyBinder) trigger(ctx context.Context, trigger *pgtree.Trigger) (lineage.Dependent, error) {
	c := b.Catalog
	dependent := c.under(c.Snapshots[trigger.Table], lineage.TriggerDependent, trigger.Name)
	d := c.Routines[trigger.Function]
	if d == nil { // It is built in, as tsvector_update_trigger is.
		d = &routine.Definition{OID: trigger.Function, Language: "internal"}
	}
	bound, err := b.body(ctx, d, trigger)
	if err != nil {
		return dependent, err
	}
	dependent.Uses, dependent.Text = bound.uses, b.textOf(d)
	dependent.Version = TriggerVersion(d, trigger)
	if isUsers(d) {
		dependent.Gaps, dependent.Named = bound.gaps, bound.named
	}
	c.AddCalls(&dependent, append(slices.Clone(bound.calls), d.OID))
	return dependent, nil
}

// TriggerVersion changes when a trigger or the text of its function does.
func TriggerVersion(d *routine.Definition, trigger *pgtree.Trigger) string {
	// The rest of a trigger holds OIDs and attnums, which a copy of the schema does not keep.
	return versionOf(d.Version(), len(trigger.Columns), trigger.Arguments, trigger.When != "")
}

// body binds a routine, unless nothing has changed that its last binding rests on.
func (b *bodyBinder) body(ctx context.Context, d *routine.Definition, trigger *pgtree.Trigger) (*body, error) {
	if b.inherited == nil {
		b.inherited = b.Catalog.inheritedPaths()
	}
	key, version := bodyKey{routine: d.OID}, versionOf(*d)
	if trigger != nil {
		key.trigger, version = trigger.OID, versionOf(*d, *trigger)
	}
	inherited := b.inherited[key]
	version = versionOf(version, inherited)
	known := b.known[key]
	if known != nil && known.version == version && !known.locked && !b.Touches(known.words) &&
		(!b.AccessChanged || len(known.gaps) == 0 && !b.hasNamesakes(known.words)) {
		b.bodies[key] = known
		return known, nil
	}

	c, set := b.Catalog, pgtree.NewUseSet(b.Catalog)
	made := &body{version: version, words: sqltext.PossibleNames(d.Source)}
	var own pgtree.OID
	if trigger != nil {
		own = trigger.Table
		set.Add(own, "", lineage.Read)
		addStored(set, trigger.When, own)
		for _, attnum := range trigger.Columns {
			set.AddAttnum(own, attnum, lineage.Read)
		}
	}
	addStored(set, d.Defaults, 0)
	if err := b.bindUnderEachPath(ctx, d, trigger, inherited, made, set); IsLocked(err) {
		made.locked, made.gaps, made.named = true, []string{ReasonLocked}, c.TablesAmong(made.words)
	} else if err != nil {
		return nil, err
	}
	made.uses, made.calls = c.usesOf(set, own), append(made.calls, set.Functions()...)
	made.gaps = append(made.gaps, set.Gaps()...)
	for _, use := range made.uses {
		made.words = append(made.words, use.Relation.Name)
	}
	b.bodies[key] = made
	return made, nil
}

// TablesAmong returns the words that are names of relations.
func (c *Catalog) TablesAmong(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(c.schemasOf[word]) == 0 })
}

func (b *bodyBinder) hasNamesakes(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(b.Catalog.schemasOf[word]) > 1 })
}

// bindUnderEachPath allows for a routine's bare names being looked up on its caller's search
// path. Its own schema is tried first. Where that fails, or where a name has namesakes, so
// are the paths that roles start with and that its callers set, and it uses what it does under each that works.
func (b *bodyBinder) bindUnderEachPath(
	ctx context.Context, d *routine.Definition, trigger *pgtree.Trigger, inherited []string, made *body, set *pgtree.UseSet,
) error {
	paths, err := b.pathsFor(ctx, d, inherited)
	if err != nil {
		return err
	}
	var first *routine.Bound
	works := false
	for _, path := range paths {
		bound, err := b.binder.Bind(ctx, d, routine.Options{Trigger: trigger, SearchPath: catalog.JoinPath(path)})
		if err != nil {
			return err
		}
		if first == nil {
			first = bound
		}
		if bound == first || len(bound.Gaps) <= len(first.Gaps) {
			bound.AddUses(set)
			made.calls = append(made.calls, bound.Calls...)
			b.noteSkippedSchemas(path, made)
		}
		if len(bound.Gaps) < len(first.Gaps) {
			first = bound
		}
		if works = works || len(bound.Gaps) == 0; works && !b.hasNamesakes(made.words) {
			break
		}
	}
	if b.hasUntriedPaths(d, inherited) && b.hasNamesakes(bareNames(d.Source)) {
		made.gaps, made.named = append(made.gaps, reasonManyPaths), append(made.named, b.Catalog.TablesAmong(made.words)...)
	}
	made.gaps, made.named = append(made.gaps, first.Gaps...), sortedSet(append(made.named, first.Named...))
	return nil
}

// noteSkippedSchemas gives a gap where the server may have passed over a schema without a word, and bound a namesake.
func (b *bodyBinder) noteSkippedSchemas(path []string, made *body) {
	reach := b.reaches[0]
	for _, word := range made.words {
		for _, schema := range b.Catalog.schemasOf[word] {
			if slices.Contains(path, schema) && slices.Contains(reach.ClosedToUs, schema) {
				made.gaps = append(made.gaps, reach.LacksUsage(schema))
				made.named = append(made.named, word)
			}
		}
	}
}

func (b *bodyBinder) pathsFor(ctx context.Context, d *routine.Definition, inherited []string) ([][]string, error) {
	if b.reaches == nil {
		roles, err := load[string](ctx, b.server, pathOwnersSQL)
		if err != nil {
			return nil, err
		}
		b.hasMoreRolesPaths = len(roles) > maxRolesPaths
		for _, role := range append([]string{""}, roles[:min(len(roles), maxRolesPaths)]...) {
			reach, err := catalog.LoadReach(ctx, b.server, role)
			if err != nil {
				return nil, err
			}
			b.reaches = append(b.reaches, reach)
		}
	}
	if d.SearchPath != "" {
		return [][]string{catalog.SplitPath(d.SearchPath)}, nil
	}
	usual := slices.DeleteFunc(b.reaches[0].Schemas(), func(schema string) bool { return schema == d.Schema })
	paths := [][]string{append([]string{d.Schema}, usual...)}
	add := func(path []string) {
		if !slices.ContainsFunc(paths, func(known []string) bool { return slices.Equal(known, path) }) {
			paths = append(paths, path)
		}
	}
	for _, reach := range b.reaches {
		add(reach.Schemas())
	}
	for _, path := range inherited[:min(len(inherited), maxInheritedPaths)] {
		add(catalog.SplitPath(path))
	}
	return paths, nil
}
