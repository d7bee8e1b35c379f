package lowering

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"headwater/internal/local"
)

// leastAgreement is the share of Headwater's pairs that sqlglot must find for
// its round to count as the same work.
const leastAgreement = 0.9

// Sqlglot runs one round of sqlglot, which it installs if need be. Starting
// Python and loading the schema are not counted.
func (s *Suite) Sqlglot() (queriesPerCPUSecond float64, err error) {
	rate, differences, err := s.runSqlglot()
	if err != nil {
		return 0, err
	}
	pairs := 0
	for _, q := range s.queries {
		pairs += len(q.pairs)
	}
	if float64(len(differences)) > (1-leastAgreement)*float64(pairs) {
		return 0, fmt.Errorf("sqlglot differs on %d of %d pairs, such as %s", len(differences), pairs, differences[0])
	}
	return rate, nil
}

func (s *Suite) runSqlglot() (rate float64, differences []string, err error) {
	here := filepath.Join(s.root, "bench", "lowering")
	folder := filepath.Join(cmp.Or(local.ToolsDir(), filepath.Join(s.root, ".tools")), "sqlglot")
	if out, err := exec.Command("bash", filepath.Join(here, "sqlglot.sh"), folder).CombinedOutput(); err != nil {
		return 0, nil, fmt.Errorf("install sqlglot: %w\n%s", err, out)
	}
	job := struct {
		Schema  json.RawMessage
		Queries []string
		Seconds float64
	}{Schema: s.schema, Seconds: roundTime.Seconds()}
	for _, q := range s.queries {
		job.Queries = append(job.Queries, q.sql)
	}
	input, err := json.Marshal(job)
	if err != nil {
		return 0, nil, err
	}
	cmd := exec.Command(filepath.Join(folder, "bin", "python"), filepath.Join(here, "sqlglot_lineage.py"))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return 0, nil, fmt.Errorf("run sqlglot: %w", err)
	}
	var result struct {
		Rate  float64
		Pairs [][]string
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return 0, nil, fmt.Errorf("read sqlglot's answer: %w", err)
	}
	for i, q := range s.queries {
		for _, pair := range q.pairs {
			if !slices.Contains(result.Pairs[i], pair) {
				differences = append(differences, q.name+": only Headwater has "+pair)
			}
		}
		for _, pair := range result.Pairs[i] {
			if !slices.Contains(q.pairs, pair) {
				differences = append(differences, q.name+": only sqlglot has "+pair)
			}
		}
	}
	return result.Rate, differences, nil
}
