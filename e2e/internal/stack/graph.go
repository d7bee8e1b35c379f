package stack

import "strings"

// Graph returns every live edge and gap, one a line, sorted.
func (s *Stack) Graph() []string {
	s.T.Helper()
	return s.Rows(`
		SELECT format('%s.%s -> %s.%s %s', source, source_column, target, target_column, flow) FROM lineage.column_edges
		UNION ALL SELECT format('%s.%s ~> %s %s', source, coalesce(source_column, '*'), target, flow) FROM lineage.indirect_edges
		UNION ALL SELECT format('%s -> %s', source, target) FROM lineage.edges WHERE object_only
		UNION ALL SELECT format('gap %s: %s', concat_ws('.', target, target_column), reason) FROM lineage.gaps`)
}

// Load publishes files, and returns once a consumer of its own has stored them.
func (s *Stack) Load(paths ...string) {
	s.T.Helper()
	consumer := s.StartConsumer()
	s.MustIngest(append([]string{"publish", "--wait"}, paths...)...)
	consumer.Stop()
}

// Export returns the lines of `query export`.
func (s *Stack) Export() [][]byte {
	s.T.Helper()
	result := s.Query("export", "--format", "openlineage")
	if result.Code != 0 {
		s.T.Fatalf("query export exited with %d:\n%s", result.Code, result.Stderr)
	}
	var events [][]byte
	for line := range strings.Lines(result.Stdout) {
		events = append(events, []byte(strings.TrimSuffix(line, "\n")))
	}
	return events
}
