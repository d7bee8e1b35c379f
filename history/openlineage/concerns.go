package openlineage

import "headwater/history/internal/foreign"

// Concerns tells what an event that Decode rejects was about.
func Concerns(payload []byte, aliases map[string]string) (found foreign.Concerns) {
	var e struct {
		Inputs  []any `json:"inputs"`
		Outputs any   `json:"outputs"`
		Dataset any   `json:"dataset"`
		Job     struct {
			Facets struct {
				Lineage any `json:"lineage"`
				SQL     struct {
					Query string `json:"query"`
				} `json:"sql"`
			} `json:"facets"`
		} `json:"job"`
	}
	// Without inputs, it may be the end of a run whose start alone has them.
	if foreign.Unmarshal(payload, &e) != nil || len(e.Inputs) == 0 && e.Dataset == nil {
		return found
	}
	found.SQL = e.Job.Facets.SQL.Query
	for _, input := range e.Inputs {
		if fields, _ := input.(map[string]any); fields["namespace"] == nil {
			return foreign.Concerns{}
		}
	}
	eachIdentifier([]any{e.Inputs, e.Outputs, e.Dataset, e.Job.Facets.Lineage}, func(id identifier) {
		id = id.canonical(aliases)
		found.Add(id.Namespace, id.relation().Name)
	})
	return found
}

// eachIdentifier visits every object in value that has a namespace, however deep in facets.
func eachIdentifier(value any, visit func(identifier)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachIdentifier(item, visit)
		}
	case map[string]any:
		if namespace, has := value["namespace"].(string); has {
			name, _ := value["name"].(string)
			visit(identifier{namespace, name})
		}
		for _, field := range value {
			eachIdentifier(field, visit)
		}
	}
}
