package serverlog

import (
	"encoding/json"
	"strings"
)

// Modifies cheaply reports whether a Planned record is of a statement that changes rows.
func (r *Record) Modifies() bool { return strings.Contains(r.Message, `"Node Type": "ModifyTable"`) }

type planNode struct {
	Operation string     `json:"Operation"`
	Role      string     `json:"Parent Relationship"`
	Conflict  string     `json:"Conflict Resolution"`
	Rows      float64    `json:"Actual Rows"`
	Loops     float64    `json:"Actual Loops"`
	Plans     []planNode `json:"Plans"`
}

// WrittenRows returns how many rows a Planned record's statement wrote, or nil. Only the
// plan of a lone INSERT or UPDATE shows that. The plan of a MERGE may not even be valid JSON.
func (r *Record) WrittenRows() *int64 {
	_, body, _ := strings.Cut(r.Message, " ms  plan:\n")
	var explained struct{ Plan planNode }
	if strings.Count(body, `"Node Type": "ModifyTable"`) != 1 || json.Unmarshal([]byte(body), &explained) != nil {
		return nil
	}
	root := &explained.Plan
	if root.Conflict != "" || root.Operation != "Insert" && root.Operation != "Update" {
		return nil
	}
	for _, input := range root.Plans {
		if input.Role == "Outer" && root.Loops > 0 {
			return new(int64(input.Rows * input.Loops))
		}
	}
	return nil
}
