// Package dbt reads a dbt project's manifest, and has a PostgreSQL server bind its
// compiled SQL. Nothing is built, and no model needs to have been.
package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/platform/textfile"
)

// The versions of the manifest that are known. dbt 1.6 writes the first, and 1.8 and later the last.
const oldestVersion, newestVersion = 10, 12

const maxManifestBytes = 1 << 30

// A Kind is a node's resource type.
type Kind string

// The kinds of node that matter here.
const (
	Model    Kind = "model"
	Snapshot Kind = "snapshot"
	Seed     Kind = "seed"
	Source   Kind = "source"
	Test     Kind = "test"
	Exposure Kind = "exposure"
	// Operation is an on-run-start or an on-run-end hook.
	Operation Kind = "operation"
)

// A Project is what one manifest says.
type Project struct {
	Name string
	// Nodes are sorted by ID.
	Nodes []*Node

	byID map[string]*Node
	// folder holds the manifest.
	folder string
}

// A Node is a model, a snapshot, a seed, a source, a test, an exposure or an operation.
type Node struct {
	ID   string `json:"unique_id"`
	Kind Kind   `json:"resource_type"`
	Name string `json:"name"`
	// Path is that of its file, within its project.
	Path string `json:"original_file_path"`

	// Database and Schema are where it is built, or found. Table gives its name there.
	Database   string `json:"database"`
	Schema     string `json:"schema"`
	Alias      string `json:"alias"`
	Identifier string `json:"identifier"`
	// RelationName is the same, as compiled SQL spells it. It is empty for what is never built.
	RelationName string `json:"relation_name"`

	// Checksum is that of its file.
	Checksum struct {
		Value string `json:"checksum"`
	} `json:"checksum"`
	Language string `json:"language"`
	// SQL is empty where dbt has not compiled it, and Template is what it is compiled from.
	Template  string `json:"raw_code"`
	SQL       string `json:"compiled_code"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	Config Config `json:"config"`

	Description string                `json:"description"`
	Tags        names                 `json:"tags"`
	Meta        meta                  `json:"meta"`
	Columns     map[string]Documented `json:"columns"`
	// Owner is an exposure's own, and otherwise that of the node's group.
	Owner owner  `json:"owner"`
	Group string `json:"group"`
	// SourceMeta is that of the source to which a source's table belongs.
	SourceMeta meta   `json:"source_meta"`
	RootPath   string `json:"root_path"`

	// These are a source's.
	Freshness     freshness `json:"freshness"`
	LoadedAtField string    `json:"loaded_at_field"`
	LoadedAtQuery string    `json:"loaded_at_query"`

	// WritingHooks has the words of those of its hooks that change rows.
	WritingHooks string `json:"-"`
	// hooks has those of each, and untaken those of the branches that SQL lacks.
	hooks   []string
	untaken string
}

// Config holds the settings of a node that decide its columns, or name some.
type Config struct {
	Materialized   string `json:"materialized"`
	UniqueKey      names  `json:"unique_key"`
	OnSchemaChange string `json:"on_schema_change"`
	FullRefresh    bool   `json:"full_refresh"`
	Contract       struct {
		Enforced bool `json:"enforced"`
	} `json:"contract"`
	Indexes []struct {
		Columns names `json:"columns"`
	} `json:"indexes"`
	PreHooks  []hook `json:"pre-hook"`
	PostHooks []hook `json:"post-hook"`
	Meta      meta   `json:"meta"`

	// These are a snapshot's.
	Strategy    string            `json:"strategy"`
	UpdatedAt   string            `json:"updated_at"`
	CheckCols   names             `json:"check_cols"`
	HardDeletes string            `json:"hard_deletes"`
	MetaColumns map[string]string `json:"snapshot_meta_column_names"`

	// These are a seed's.
	ColumnTypes map[string]string `json:"column_types"`
	Delimiter   string            `json:"delimiter"`
	// QuoteColumns is true unless it is set.
	QuoteColumns *bool `json:"quote_columns"`
}

// Documented is what a project's YAML says of a column.
type Documented struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	DataType    string `json:"data_type"`
	Tags        names  `json:"tags"`
	Config      struct {
		Tags names `json:"tags"`
	} `json:"config"`
}

type hook struct {
	SQL string `json:"sql"`
}

// A meta is free in form, so only what is a name counts.
type meta struct {
	Owner names `json:"owner"`
}

type owner struct {
	Name  names `json:"name"`
	Email names `json:"email"`
}

// names is a list that may be written as one string. Any other value is none.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if name, ok := item.(string); ok && name != "" {
			*n = append(*n, name)
		}
	}
	return nil
}

// OwnerName returns who answers for a node, or "".
func (n *Node) OwnerName() string {
	for _, found := range []names{n.Config.Meta.Owner, n.Meta.Owner, n.SourceMeta.Owner, n.Owner.Name, n.Owner.Email} {
		if len(found) > 0 {
			return strings.Join(found, ", ")
		}
	}
	return ""
}

// IsRelation reports whether a node is a table or a view, once it is built.
func (n *Node) IsRelation() bool {
	return n.Kind != Test && n.Kind != Exposure && n.Kind != Operation && n.Config.Materialized != "ephemeral"
}

// NeedsSQL reports whether dbt compiles a node to SQL.
func (n *Node) NeedsSQL() bool {
	return (n.Kind == Model || n.Kind == Snapshot || n.Kind == Test) && n.Language != "python"
}

// Node returns the node with an ID, or nil.
func (p *Project) Node(id string) *Node { return p.byID[id] }

// Uncompiled returns the nodes whose SQL the manifest lacks. A run of some models leaves out that of the others.
func (p *Project) Uncompiled() []*Node {
	return slices.DeleteFunc(slices.Clone(p.Nodes), func(n *Node) bool { return !n.NeedsSQL() || n.SQL != "" })
}

type metadata struct {
	Version     string `json:"dbt_schema_version"`
	Adapter     string `json:"adapter_type"`
	ProjectName string `json:"project_name"`
}

// Locate returns the path of the manifest in a folder, or in that folder's target.
func Locate(folder string) (string, error) {
	const name = "manifest.json"
	for _, path := range []string{filepath.Join(folder, name), filepath.Join(folder, "target", name), folder} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path, nil
		} else if errors.Is(err, fs.ErrPermission) {
			return "", err
		}
	}
	return "", fmt.Errorf("%s has no manifest.json: run `dbt compile`, and name the project's target folder", folder)
}

// Read reads the manifest that Locate finds. It refuses one that cannot be bound, and says what to run.
func Read(folder string) (*Project, error) {
	path, err := Locate(folder)
	if err != nil {
		return nil, err
	}
	text, err := textfile.ReadFile(path, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	project, err := parse([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	project.folder = filepath.Dir(path)
	return project, nil
}

func parse(data []byte) (*Project, error) {
	var manifest struct {
		Metadata                  metadata
		Nodes, Sources, Exposures map[string]*Node
		Macros                    map[string]macro
		UnitTests                 map[string]unitTest `json:"unit_tests"`
		Groups                    map[string]struct {
			Name  string
			Owner owner
		}
	}
	// The rest of another version's manifest may have any form, so the version is judged first.
	err := json.Unmarshal(data, &manifest)
	if errors.As(err, new(*json.SyntaxError)) {
		return nil, fmt.Errorf("it is not JSON (%w): run `dbt compile` again", err)
	}
	if err := cmp.Or(manifest.Metadata.check(), err); err != nil {
		return nil, err
	}

	p := &Project{Name: manifest.Metadata.ProjectName, byID: map[string]*Node{}}
	owners := map[string]owner{}
	for _, group := range manifest.Groups {
		owners[group.Name] = group.Owner
	}
	for _, nodes := range []map[string]*Node{manifest.Nodes, manifest.Sources, manifest.Exposures} {
		for id, n := range nodes {
			if n == nil || !slices.Contains([]Kind{Model, Snapshot, Seed, Source, Test, Exposure, Operation}, n.Kind) {
				continue
			}
			if n.ID = id; n.Kind != Exposure {
				n.Owner = owners[n.Group]
			}
			p.byID[id] = n
		}
	}
	p.Nodes = slices.Collect(maps.Values(p.byID))
	if len(p.Uncompiled()) > 0 && !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.NeedsSQL() && n.SQL != "" }) {
		return nil, errors.New("it has no compiled SQL, as after `dbt parse`: run `dbt compile`")
	}
	macros := newMacros(manifest.Macros)
	for _, n := range p.Nodes {
		n.readTemplates(macros)
		if test := n.freshnessTest(); test != nil {
			p.byID[test.ID] = test
		}
	}
	for id, unit := range manifest.UnitTests {
		if test := unit.asTest(id, p); test != nil {
			p.byID[id] = test
		}
	}
	p.Nodes = slices.SortedFunc(maps.Values(p.byID), func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	return p, nil
}

var versionAddress = regexp.MustCompile(`/manifest/v(\d+)\.json$`)

func (m metadata) check() error {
	match := versionAddress.FindStringSubmatch(m.Version)
	if match == nil {
		return errors.New("it is not a dbt manifest: run `dbt compile`, and name the project's target folder")
	}
	if version, _ := strconv.Atoi(match[1]); version < oldestVersion || version > newestVersion {
		return fmt.Errorf("it is a manifest of version %s, and only %d to %d are known: "+
			"run `dbt compile` with dbt-core 1.6 to 1.10", match[1], oldestVersion, newestVersion)
	}
	if m.Adapter != "postgres" {
		return fmt.Errorf("it was compiled for the adapter %.40q: run `dbt compile` with a target of dbt-postgres, "+
			"or send that warehouse's lineage with `dbt-ol`", m.Adapter)
	}
	return nil
}
