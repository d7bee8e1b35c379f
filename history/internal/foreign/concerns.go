package foreign

// Concerns are what a rejected record still shows of its subject.
type Concerns struct {
	// Namespaces and Tables may repeat, and are empty where they are unknown.
	// A table is the last part of its name, or empty if it has none.
	Namespaces, Tables []string
	// SQL may name further tables.
	SQL string
}

// Add notes one table.
func (c *Concerns) Add(namespace, table string) {
	c.Namespaces, c.Tables = append(c.Namespaces, namespace), append(c.Tables, table)
}
