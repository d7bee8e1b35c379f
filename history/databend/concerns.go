package databend

import "headwater/history/internal/foreign"

// Concerns tells what a bare record that Decode rejects was about.
func Concerns(payload []byte, namespace string) foreign.Concerns {
	type named struct {
		Name string `json:"name"`
	}
	var edge struct {
		Source named `json:"source"`
		Target named `json:"target"`
	}
	found := foreign.Concerns{Namespaces: []string{namespace}}
	if foreign.Unmarshal(payload, &edge) == nil {
		found.Tables = []string{edge.Source.Name, edge.Target.Name}
	}
	return found
}
