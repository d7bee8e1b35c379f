package openlineage

import (
	"slices"
	"strings"

	"headwater/lineage"
)

// symlinks are the other names of a dataset.
type symlinks struct {
	Names []identifier `json:"n,omitzero"`
	// Table, if it is set, takes the place of the dataset's own name.
	Table identifier `json:"t,omitzero"`
}

// readSymlinks passes over a name that cannot be stored, since the dataset has its own.
func (r *reader) readSymlinks(d *dataset) *symlinks {
	f := d.Facets.Symlinks
	if f == nil {
		return nil
	}
	found := new(symlinks)
	wantsTable := r.tableSymlinks && d.relation().Database == ""
	for _, other := range f.Identifiers {
		if f.Deleted || other.check() != nil {
			continue
		}
		id := other.canonical(r.aliases)
		found.Names = append(found.Names, id)
		if id.isPrivate() {
			continue
		}
		r.addSynonym(d.canonical(r.aliases), id)
		if strings.EqualFold(other.Type, "TABLE") {
			r.addSynonym(id, id.asTable())
			if wantsTable {
				found.Table, wantsTable = id.asTable(), false
			}
		}
	}
	return found
}

// isPrivate reports whether a name holds only within its job. Flink's default catalog
// lives in memory, so other jobs give the same names to other tables.
func (id identifier) isPrivate() bool {
	return strings.HasPrefix(strings.TrimLeft(id.Name, "`\""), "default_catalog")
}

func (r *reader) addSynonym(name, other identifier) {
	synonym := lineage.Synonym{Name: name.relation(), Other: other.relation()}
	areTables := synonym.Name.Kind == lineage.Table && synonym.Other.Kind == lineage.Table
	if areTables && !name.isPrivate() && other.check() == nil && !synonym.Name.SameObject(&synonym.Other) {
		r.synonyms = append(r.synonyms, synonym)
	}
}

// asTable spells a table's name so that its dots separate parts, though its
// namespace may be a warehouse's folder.
func (id identifier) asTable() identifier {
	table := identifier{Name: id.Name}.relation()
	table.Namespace = id.Namespace
	return identify(&table)
}

// withTableNames returns r with each location named by its table, and uses r up.
// It waits for the whole run, because only some of its events may give the table.
func (r *report) withTableNames() *report {
	hasTable := func(d datasetInfo) bool { return valueOf(d.Symlinks).Table.Name != "" }
	if !slices.ContainsFunc(r.Datasets, hasTable) {
		return r
	}
	renamed := *r
	renamed.Datasets, renamed.index = nil, nil
	moved := make([]int, len(r.Datasets))
	for i, d := range r.Datasets {
		id := identifier{d.Namespace, d.Name}
		if hasTable(d) {
			id = d.Symlinks.Table
		}
		moved[i] = renamed.find(id)
	}
	for i, d := range r.Datasets {
		redirect(valueOf(d.Mapped), moved)
		redirect(valueOf(d.Declared), moved)
		renamed.Datasets[moved[i]].unite(&d) // A table may have several locations.
	}
	return &renamed
}

// useFullNames points each link at the dataset that is meant by it. Inside facets,
// some producers drop the database from a name, or use a symlink. Such a name,
// which is itself no input, means the only input that answers to it.
func (r *report) useFullNames() {
	const ambiguous = -1
	inputOf := map[identifier]int{}
	for i := range r.Datasets {
		if !r.Datasets[i].Input {
			continue
		}
		for _, id := range r.Datasets[i].synonyms() {
			if other, taken := inputOf[id]; taken && other != i {
				inputOf[id] = ambiguous
			} else {
				inputOf[id] = i
			}
		}
	}
	meant := make([]int, len(r.Datasets))
	for i, d := range r.Datasets {
		meant[i] = i
		if input, found := inputOf[d.identifier()]; found && input != ambiguous && !d.Input && !d.Output {
			meant[i] = input
		}
	}
	for i := range r.Datasets {
		links, _ := r.Datasets[i].links()
		redirect(links, meant)
	}
}

// synonyms returns d's symlinks, and the tails of its name if that has parts.
func (d *datasetInfo) synonyms() []identifier {
	names := slices.Clip(valueOf(d.Symlinks).Names)
	if d.identifier().relation().Database == "" {
		return names
	}
	for _, tail, found := strings.Cut(d.Name, "."); found; _, tail, found = strings.Cut(tail, ".") {
		names = append(names, identifier{d.Namespace, tail})
	}
	return names
}
