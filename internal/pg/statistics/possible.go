package statistics

// An entry keeps the text of its first call, and counts every call that the server
// takes for the same. So it may stand for more than its text binds to:
//
//   - After columns a and b swap names, new code's SELECT b is counted under the old
//     text SELECT a. The same holds for a table that was renamed and replaced.
//   - A session may have set its search path, so that a bare name meant a namesake.
//   - PostgreSQL 18 tells tables by their alias or bare name alone. It counts
//     SELECT u.id FROM prod.users u under SELECT u.id FROM dev.uploads u.
//
// Each of those others counts as used too.

import (
	"context"
	"slices"
	"strconv"
	"time"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// maxLookalikes bounds the other tables for which one table of a text may stand.
const maxLookalikes = 32

// firstMergingVersion is the first that does not tell tables by their OIDs.
const firstMergingVersion = 18

// A Bound is an entry, with the uses that its text was bound to.
type Bound struct {
	Role, Text string
	// Since is when the entry was made, or zero.
	Since time.Time
	// Tables runs parallel to Uses, as a pgtree.UseSet gives them.
	Tables []pgtree.OID
	Uses   []lineage.Use
}

// AddPossibleUses adds what else the calls of an entry may have named, on a server of a
// major version. It returns the names of the tables that have too many namesakes to list.
func (r *Resolver) AddPossibleUses(
	ctx context.Context, set *pgtree.UseSet, entry Bound, version int,
) (unlisted []string, err error) {
	reach, err := r.ReachOf(ctx, entry.Role)
	if err != nil {
		return nil, err
	}
	b := &binding{Resolver: r, role: entry.Role, reach: reach}
	mentions := mentionsIn(sqltext.Tokens(entry.Text))
	words := sqltext.PossibleNames(entry.Text)
	for i, oid := range entry.Tables {
		table, use := r.tables.Tables[oid], entry.Uses[i]
		if table == nil {
			continue
		}
		r.addRenamed(set, oid, use, entry.Since)
		others := b.lookalikes(ctx, oid, use, onlySpelled(use, words), spellingOf(mentions, table.Relation.Name), version)
		if len(others) > maxLookalikes {
			unlisted = append(unlisted, table.Relation.Name)
			continue
		}
		for _, other := range others {
			addUse(set, other, use)
			for _, column := range use.Columns { // What a * or a position takes, it takes of a namesake too.
				if _, spelled := slices.BinarySearch(words, column.Column); !spelled {
					set.AddAll(other, column.How)
					break
				}
			}
		}
	}
	return unlisted, b.err
}

// onlySpelled leaves a use the columns whose names are among some sorted words.
func onlySpelled(use lineage.Use, words []string) lineage.Use {
	use.Relation.Columns = slices.DeleteFunc(slices.Clone(use.Relation.Columns), func(column lineage.Column) bool {
		_, spelled := slices.BinarySearch(words, column.Name)
		return !spelled
	})
	return use
}

// MaySetPath reports whether a role's clients may run under another search path than the role's.
// A client can set it as it connects, which nothing records. It has little reason to where its role has one.
func (r *Resolver) MaySetPath(role string, reach *catalog.Reach) bool {
	return !reach.HasOwnPath || r.workload.pathSetters[role]
}

func addUse(set *pgtree.UseSet, oid pgtree.OID, use lineage.Use) {
	set.Add(oid, "", lineage.Read)
	for _, column := range use.Columns {
		set.Add(oid, column.Column, column.How)
	}
}

// addRenamed adds what may have had a use's names when its entry was made.
func (r *Resolver) addRenamed(set *pgtree.UseSet, oid pgtree.OID, use lineage.Use, since time.Time) {
	table := r.tables.Tables[oid]
	for _, later := range r.workload.laterTables(nameOf(table), since) {
		if other := r.named(later.Schema, later.Name); other != 0 {
			addUse(set, other, use)
		}
	}
	if len(r.workload.columnRenames) == 0 {
		return
	}
	names := r.namesOf(table)
	for _, column := range use.Columns {
		for _, later := range r.workload.laterColumns(names, column.Column, since) {
			set.Add(oid, later, column.How)
		}
	}
}

// A spelling says in which ways a text mentions a table.
type spelling struct{ mentioned, bare, aliased bool }

func spellingOf(mentions map[int]mention, name string) (s spelling) {
	for _, m := range mentions {
		if m.table.Name == name {
			s = spelling{mentioned: true, bare: s.bare || m.table.Schema == "", aliased: s.aliased || m.aliased}
		}
	}
	return s
}

// lookalikes returns the other tables on which a use's text would bind alike.
func (b *binding) lookalikes(
	ctx context.Context, oid pgtree.OID, use, byName lineage.Use, spelled spelling, version int,
) []pgtree.OID {
	merges := Merges(version) && spelled.mentioned
	pathIsUnsure := spelled.bare && b.MaySetPath(b.role, b.reach)
	var found []pgtree.OID
	for _, other := range b.byName[b.tables.Tables[oid].Relation.Name] {
		table := b.tables.Tables[other]
		if other != oid && (pathIsUnsure && hasByName(table, byName) || merges && hasInPlace(table, use)) {
			found = append(found, other)
		}
	}
	found = b.permitted(ctx, found)
	if !merges || !spelled.aliased || len(use.Relation.Columns) == 0 {
		return found
	}
	var aliased []pgtree.OID
	for _, other := range b.holdersOfRarest(use.Relation.Columns) {
		table := b.tables.Tables[other]
		if other == oid || table.Root != 0 || slices.Contains(table.Ancestors, oid) || slices.Contains(found, other) ||
			!hasInPlace(table, use) {
			continue
		}
		// Columns that so many tables share, as they may an id, point to none of them.
		if aliased = append(aliased, other); len(found)+len(aliased) > maxLookalikes {
			return found
		}
	}
	return append(found, b.permitted(ctx, aliased)...)
}

func hasByName(table *pgtree.Table, use lineage.Use) bool {
	return !slices.ContainsFunc(use.Relation.Columns, func(column lineage.Column) bool {
		return !hasColumn(table, column.Name)
	})
}

// hasInPlace reports whether a table has each column of a use, under the same number.
func hasInPlace(table *pgtree.Table, use lineage.Use) bool {
	return !slices.ContainsFunc(use.Relation.Columns, func(column lineage.Column) bool {
		return !slices.Contains(table.Relation.Columns, column)
	})
}

// holdersOfRarest returns the tables that have the one of the columns which the fewest have.
func (r *Resolver) holdersOfRarest(columns []lineage.Column) []pgtree.OID {
	if r.byColumn == nil {
		r.byColumn = map[lineage.Column][]pgtree.OID{}
		for _, oid := range r.byFullName {
			for _, column := range r.tables.Tables[oid].Relation.Columns {
				r.byColumn[column] = append(r.byColumn[column], oid)
			}
		}
	}
	return r.byColumn[slices.MinFunc(columns, func(x, y lineage.Column) int {
		return len(r.byColumn[x]) - len(r.byColumn[y])
	})]
}

// A role that has been dropped may have had any privilege.
const permittedSQL = `
SELECT c.oid::text FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_roles r ON rolname = $2::text
WHERE c.oid = ANY ($1::oid[]) AND (r.oid IS NULL OR pg_catalog.has_schema_privilege(r.oid, relnamespace, 'USAGE') AND (
  pg_catalog.has_any_column_privilege(r.oid, c.oid, 'SELECT, INSERT, UPDATE') OR
  pg_catalog.has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')))`

// permitted returns those of the tables that the role may read or write.
func (b *binding) permitted(ctx context.Context, oids []pgtree.OID) []pgtree.OID {
	if len(oids) == 0 {
		return nil
	}
	slices.Sort(oids)
	var allowed []pgtree.OID
	for _, digits := range b.names(ctx, permittedSQL, oids, b.role) {
		oid, _ := strconv.ParseUint(digits, 10, 32) // The server wrote it.
		allowed = append(allowed, pgtree.OID(oid))
	}
	return allowed
}

// NoteRenames takes in the names that a table and its columns got between two readings of
// the catalog, which the statistics may lack. latest is the time of the second.
func (w *Workload) NoteRenames(old, now lineage.Relation, latest time.Time) {
	if old.Name != now.Name || old.Database != now.Database {
		w.addTableRename(command.Table{Schema: old.Database, Name: old.Name}, now.Database, now.Name, latest)
	}
	names := map[lineage.ID]string{}
	for _, column := range old.Columns {
		names[column.ID] = column.Name
	}
	for _, column := range now.Columns {
		if before, had := names[column.ID]; had && before != column.Name {
			addRename(w.columnRenames, now.Name, rename{schema: now.Database, from: before, to: column.Name, latest: latest})
		}
	}
}
