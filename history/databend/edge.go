package databend

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

type endpoint struct {
	Type        string  `json:"object_type"`
	AddressKind string  `json:"address_kind"`
	CatalogType string  `json:"catalog_type"`
	Catalog     string  `json:"catalog"`
	Database    string  `json:"database"`
	Name        string  `json:"name"`
	ID          *uint64 `json:"id"`
	Key         string  `json:"lineage_key"`
}

type columnLineage struct {
	SourceAddressKind string `json:"source_column_address_kind"`
	TargetAddressKind string `json:"target_column_address_kind"`
	Mappings          []struct {
		Target  column   `json:"target"`
		Sources []column `json:"sources"`
	} `json:"mappings"`
}

type column struct {
	Name string  `json:"name"`
	ID   *uint64 `json:"id"`
}

var objectKinds = map[string]lineage.Kind{"TABLE": lineage.Table, "VIEW": lineage.View, "STAGE": lineage.Stage}

// edge returns the lineage of an upsert, or nil if it is to be passed over.
// It retires nothing: a record holds one source of a statement, and Databend
// sends its own deletions.
func (r *record) edge(namespace string) (*lineage.QueryLineage, error) {
	from, sourceErr := r.Source.relation(namespace)
	to, targetErr := r.Target.relation(namespace)
	if err := cmp.Or(foreign.Under(sourceErr, "source"), foreign.Under(targetErr, "target"), r.checkIdentity()); err != nil {
		return nil, err
	}
	if from.CatalogType == "" && strings.EqualFold(from.Database, "system") || from.Skipped() || to.Skipped() {
		return nil, nil
	}
	var pairs []lineage.ColumnEdge
	if from.Kind != lineage.Stage && to.Kind != lineage.Stage {
		var err error
		if pairs, err = r.Columns.pairs(&from, &to); err != nil {
			return nil, foreign.Under(err, "column_lineage")
		}
	}
	source := lineage.Source{
		Relation: from, Columns: pairs, ObjectEdge: len(pairs) == 0,
		Handle: r.handle(namespace, r.Source.Key, r.Target.Key),
	}
	return &lineage.QueryLineage{Kind: r.Kind, Targets: []lineage.Target{{Relation: to, Sources: []lineage.Source{source}}}}, nil
}

func (e *endpoint) relation(namespace string) (lineage.Relation, error) {
	if e == nil {
		return lineage.Relation{}, lineage.Invalidf("", "is required")
	}
	relation := lineage.Relation{Namespace: namespace, Name: e.Name, Kind: objectKinds[e.Type]}
	if relation.Kind != lineage.Stage {
		relation.Catalog, relation.Database = e.Catalog, e.Database
	}
	if !strings.EqualFold(e.CatalogType, lineage.Default) {
		relation.CatalogType = strings.ToLower(e.CatalogType)
	}
	switch {
	case relation.Kind == "":
		return relation, lineage.Invalidf("/object_type", "expected TABLE, VIEW or STAGE, found %.40q", e.Type)
	case e.AddressKind != "ID" && e.AddressKind != "NAME":
		return relation, lineage.Invalidf("/address_kind", "expected ID or NAME, found %.40q", e.AddressKind)
	case e.AddressKind == "ID" && e.ID == nil:
		return relation, lineage.Invalidf("/id", "is required where address_kind is ID")
	case e.AddressKind == "ID":
		relation.ID = decimal(e.ID)
	}
	return relation, cmp.Or(
		foreign.Required("/name", e.Name), foreign.Optional("/database", e.Database), foreign.Optional("/catalog", e.Catalog),
		foreign.Optional("/catalog_type", e.CatalogType), present("/lineage_key", e.Key))
}

// has reports whether a mapping names such a column.
func (c *columnLineage) has(name string) bool {
	named := func(c column) bool { return c.Name == name }
	for _, mapping := range c.Mappings {
		if named(mapping.Target) || slices.ContainsFunc(mapping.Sources, named) {
			return true
		}
	}
	return false
}

// pairs returns the column pairs, and lists their columns in both relations.
func (c *columnLineage) pairs(source, target *lineage.Relation) ([]lineage.ColumnEdge, error) {
	sources, targets := newColumnList(source, c.SourceAddressKind), newColumnList(target, c.TargetAddressKind)
	var pairs []lineage.ColumnEdge
	for i, mapping := range c.Mappings {
		if err := targets.add(mapping.Target); err != nil {
			return nil, foreign.Under(err, "mappings", i, "target")
		}
		for j, from := range mapping.Sources {
			if err := sources.add(from); err != nil {
				return nil, foreign.Under(err, "mappings", i, "sources", j)
			}
			// Databend logs no flow. This one claims neither a copy nor an aggregate.
			pairs = append(pairs, lineage.ColumnEdge{Source: from.Name, Target: mapping.Target.Name, Flow: lineage.Transformation})
		}
	}
	if len(pairs) > lineage.MaxColumnPairs {
		return nil, foreign.OverLimit("/mappings", "column pairs", len(pairs), lineage.MaxColumnPairs)
	}
	slices.SortFunc(pairs, func(a, b lineage.ColumnEdge) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
	})
	return slices.Compact(pairs), nil
}

// A columnList adds each column to its relation once.
type columnList struct {
	relation *lineage.Relation
	byID     bool
	ids      map[string]lineage.ID
	names    map[lineage.ID]string
}

func newColumnList(relation *lineage.Relation, addressKind string) columnList {
	byID := addressKind != "NAME" && relation.Kind == lineage.Table && relation.HasIDAddress()
	return columnList{relation: relation, byID: byID, ids: map[string]lineage.ID{}, names: map[lineage.ID]string{}}
}

func (l columnList) add(c column) error {
	if err := foreign.Required("/name", c.Name); err != nil {
		return err
	}
	var id lineage.ID
	if l.byID && c.ID != nil {
		id = decimal(c.ID)
	}
	switch known, listed := l.ids[c.Name]; {
	case !listed && id != "" && l.names[id] != "":
		return lineage.Invalidf("/id", "the columns %q and %q both have the ID %q", l.names[id], c.Name, id)
	case !listed:
		l.ids[c.Name], l.names[id] = id, c.Name
		l.relation.Columns = append(l.relation.Columns, lineage.Column{Name: c.Name, ID: id})
	case known != id:
		return lineage.Invalidf("/id", "column %q has both the ID %q and the ID %q", c.Name, known, id)
	}
	return nil
}

func decimal(id *uint64) lineage.ID { return lineage.ID(strconv.FormatUint(*id, 10)) }
