package dbt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A unitTest gives a model rows in the place of its parents'. dbt compiles no SQL for one, but
// fails it, and skips the model, where a row has a column that its relation lacks.
type unitTest struct {
	Name      string    `json:"name"`
	Path      string    `json:"original_file_path"`
	Given     []fixture `json:"given"`
	Expect    fixture   `json:"expect"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
}

type fixture struct {
	// Input is a call of ref or source, or the word this.
	Input string `json:"input"`
	// Rows is a list of objects, or else SQL.
	Rows json.RawMessage `json:"rows"`
}

// asTest returns a test that selects the columns of a unit test's rows, or nil if it names none.
func (u unitTest) asTest(id string, p *Project) *Node {
	if len(u.DependsOn.Nodes) == 0 || p.Node(u.DependsOn.Nodes[0]) == nil {
		return nil
	}
	model := p.Node(u.DependsOn.Nodes[0])
	test := &Node{ID: id, Kind: Test, Name: u.Name, Path: u.Path, Database: model.Database}
	var selects []string
	for _, f := range append(slices.Clone(u.Given), u.Expect) {
		if n, columns := f.relation(model, p), f.columns(); n != nil && n.IsRelation() && len(columns) > 0 {
			test.DependsOn.Nodes = append(test.DependsOn.Nodes, n.ID)
			selects = append(selects, fmt.Sprintf("(select %s from %s) fixture_%d",
				strings.Join(columns, ", "), quote(n.Table().Schema, n.Table().Table), len(selects)))
		}
	}
	if len(selects) == 0 {
		return nil
	}
	test.SQL = "select from " + strings.Join(selects, ", ")
	return test
}

// relation returns the parent of a model that a fixture stands for, the model itself, or nil.
func (f fixture) relation(model *Node, p *Project) *Node {
	var arguments []string
	for _, value := range jinjaValue.FindAllString(f.Input, -1) {
		if value != "this" {
			arguments = append(arguments, value[1:len(value)-1])
		}
	}
	if len(arguments) == 0 {
		return model
	}
	isSource := strings.HasPrefix(strings.TrimSpace(f.Input), "source")
	for _, id := range model.DependsOn.Nodes {
		switch n := p.Node(id); {
		case n == nil || isSource != (n.Kind == Source):
		case isSource && strings.HasSuffix(id, "."+strings.Join(arguments, ".")),
			!isSource && slices.Contains(arguments, n.Name):
			return n
		}
	}
	return nil
}

// columns returns the keys of its rows, quoted. dbt takes them in any case, so capitals alone mean none.
func (f fixture) columns() (quoted []string) {
	var rows []map[string]json.RawMessage
	if json.Unmarshal(f.Rows, &rows) != nil {
		return nil
	}
	names := map[string]bool{}
	for _, row := range rows {
		for name := range row {
			if name == strings.ToUpper(name) {
				name = strings.ToLower(name)
			}
			names[quote(name)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
