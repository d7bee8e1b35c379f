package serverlog

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Name is a relation's name. Schema is empty where a statement left it out.
type Name struct {
	Schema string `json:",omitempty"`
	Name   string
}

// A Plan is what auto_explain says of one run of a statement that writes.
type Plan struct {
	// Text is the whole string that the statement came from.
	Text       string
	DurationMS float64
	// Ran is false for EXPLAIN without ANALYZE.
	Ran bool
	// Targets are inserted into, updated or merged into. Relations are all that it touches.
	Targets, Relations []Name
	// Rows is how many rows it wrote, where the plan shows that.
	Rows *int64
}

type planNode struct {
	Type      string     `json:"Node Type"`
	Operation string     `json:"Operation"`
	Role      string     `json:"Parent Relationship"`
	Schema    string     `json:"Schema"`
	Relation  string     `json:"Relation Name"`
	Conflict  string     `json:"Conflict Resolution"`
	Rows      float64    `json:"Actual Rows"`
	Loops     float64    `json:"Actual Loops"`
	Plans     []planNode `json:"Plans"`
}

// Modifies cheaply reports whether a Planned record is of a statement that changes rows.
func (r *Record) Modifies() bool { return strings.Contains(r.Message, `"Node Type": "ModifyTable"`) }

// ReadPlan decodes a Planned record.
func (r *Record) ReadPlan() (*Plan, error) {
	head, body, _ := strings.Cut(r.Message, " ms  plan:\n")
	var explained struct {
		Text string   `json:"Query Text"`
		Root planNode `json:"Plan"`
	}
	if err := json.Unmarshal([]byte(body), &explained); err != nil {
		return nil, errMalformed // the decoder's own error could quote a literal
	}
	root := &explained.Root
	p := &Plan{Text: explained.Text, Ran: root.Loops > 0}
	p.DurationMS, _ = strconv.ParseFloat(strings.TrimPrefix(head, "duration: "), 64)
	p.collect(root)
	if len(p.Targets) == 1 && root.Conflict == "" && (root.Operation == "Insert" || root.Operation == "Update") {
		for _, input := range root.Plans {
			if input.Role == "Outer" {
				p.Rows = new(int64(input.Rows * input.Loops))
			}
		}
	}
	return p, nil
}

func (p *Plan) collect(node *planNode) {
	if node.Relation != "" {
		name := Name{Schema: node.Schema, Name: node.Relation}
		p.Relations = append(p.Relations, name)
		if node.Type == "ModifyTable" && node.Operation != "Delete" {
			p.Targets = append(p.Targets, name)
		}
	}
	for i := range node.Plans {
		p.collect(&node.Plans[i])
	}
}

// DefaultSearchPath is the one value that a plan does not print.
const DefaultSearchPath = `"$user", public`

// SearchPath returns the search_path under which a Planned record's statement ran.
func (r *Record) SearchPath() (path string, ok bool) {
	const settings, field = "\n  \"Settings\": {", `"search_path": `
	i := strings.LastIndex(r.Message, settings)
	if i < 0 {
		return "", false
	}
	_, value, changed := strings.Cut(r.Message[i:], field)
	if !changed {
		return DefaultSearchPath, true
	}
	content, _, ok := cutString([]byte(value))
	return unescape(content), ok
}
