package lineage

import "strings"

// QualifiedName returns r's name as every answer writes it: the non-empty parts
// joined by dots, or @name for a stage.
func (r *Relation) QualifiedName() string {
	if r.Kind == Stage {
		return "@" + r.Name
	}
	parts := make([]string, 0, 3)
	for _, part := range [...]string{r.Catalog, r.Database, r.Name} {
		if part != "" {
			parts = append(parts, QuoteName(part))
		}
	}
	return strings.Join(parts, ".")
}

// QuoteName double-quotes one part of a name, unless it matches [a-z_][a-z0-9_]*.
func QuoteName(part string) string {
	bare := part != ""
	for i := 0; bare && i < len(part); i++ {
		c := part[i]
		bare = c >= 'a' && c <= 'z' || c == '_' || i > 0 && c >= '0' && c <= '9'
	}
	if bare {
		return part
	}
	return `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
}
