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
	"time"

	"headwater/internal/pg/pgserver"
)

// leastAgreement is the share of Headwater's pairs that sqlglot must find for
// its round to count as the same work.
const leastAgreement = 0.9

// A Build is one way in which sqlglot is installed.
type Build struct{ folder, requirement string }

// Plain is what pip installs unless it is asked for Compiled, which is faster.
var Plain, Compiled = Build{"sqlglot", "sqlglot"}, Build{"sqlglot-compiled", "sqlglot[c]"}

// Sqlglot runs one round of sqlglot, which it installs if need be. Starting
// Python and loading the schema are not counted.
func (s *Suite) Sqlglot(build Build) (queriesPerCPUSecond float64, err error) {
	rate, differences, err := s.runSqlglot(build)
	if err != nil {
		return 0, err
	}
	if pairs := s.pairs(); float64(len(differences)) > (1-leastAgreement)*float64(pairs) {
		return 0, fmt.Errorf("sqlglot differs on %d of %d pairs, such as %s", len(differences), pairs, differences[0])
	}
	return rate, nil
}

func (s *Suite) pairs() (count int) {
	for _, q := range s.queries {
		count += len(q.pairs)
	}
	return count
}

// callSqlglot has sqlglot go through the copies of the queries to warm up, and then
// again for at least the given time. It returns its output and its whole CPU time.
func (s *Suite) callSqlglot(build Build, copies int, atLeast time.Duration) (output []byte, cpu time.Duration, err error) {
	here := filepath.Join(s.root, "bench", "internal", "lowering")
	folder := filepath.Join(cmp.Or(pgserver.ToolsDir(), filepath.Join(s.root, ".tools")), build.folder)
	if out, err := exec.Command("bash", filepath.Join(here, "sqlglot.sh"), folder, build.requirement).CombinedOutput(); err != nil {
		return nil, 0, fmt.Errorf("install sqlglot: %w\n%s", err, out)
	}
	job := struct {
		Schema  json.RawMessage
		Queries []string
		Seconds float64
	}{Schema: s.schema, Seconds: atLeast.Seconds()}
	for _, q := range slices.Repeat(s.queries, copies) {
		job.Queries = append(job.Queries, q.sql)
	}
	input, err := json.Marshal(job)
	if err != nil {
		return nil, 0, err
	}
	cmd := exec.Command(filepath.Join(folder, "bin", "python"), filepath.Join(here, "sqlglot_lineage.py"))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err = cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("run sqlglot: %w", err)
	}
	return output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// SqlglotProcess has sqlglot take each query an even number of times, and counts its whole process.
func (s *Suite) SqlglotProcess(copies int) (queriesPerCPUSecond float64, err error) {
	_, cpu, err := s.callSqlglot(Plain, copies/2, 0)
	return float64(copies*len(s.queries)) / cpu.Seconds(), err
}

func (s *Suite) runSqlglot(build Build) (rate float64, differences []string, err error) {
	output, _, err := s.callSqlglot(build, 1, roundTime)
	if err != nil {
		return 0, nil, err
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
