package openlineage

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

// flatSchemes are the stores whose names are paths or topics, in which a dot
// separates nothing.
var flatSchemes = []string{
	"abfs", "abfss", "box", "dbfs", "file", "filenet", "ftp", "gcs", "gs", "hdfs", "http", "https", "inmemory",
	"kafka", "mssharepoint", "pubsub", "s3", "s3a", "s3n", "sftp", "wasb", "wasbs",
}

// check applies the limit on a name's length to each of its parts.
func (id identifier) check() error {
	r := id.relation()
	return cmp.Or(foreign.Required("/namespace", id.Namespace), foreign.Required("/name", r.Name),
		foreign.Optional("/name", r.Database), foreign.Optional("/name", r.Catalog))
}

// label names a job or a dataset in one text.
func (id identifier) label() string {
	return foreign.Label(foreign.WithoutCredentials(id.Namespace) + "/" + id.Name)
}

// canonical removes credentials, applies aliases, and spells a PostgreSQL server as capture does.
func (id identifier) canonical(aliases map[string]string) identifier {
	if _, aliased := aliases[id.Namespace]; !aliased {
		id.Namespace = foreign.WithoutCredentials(id.Namespace)
	}
	if _, aliased := aliases[id.Namespace]; !aliased && strings.HasPrefix(id.Namespace, "postgres") {
		u, err := url.Parse(id.Namespace)
		if err == nil && (u.Scheme == "postgres" || u.Scheme == "postgresql") &&
			u.Hostname() != "" && !strings.Contains(u.Host, ",") && strings.Trim(u.Path, "/") == "" {
			id.Namespace = "postgres://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), "5432"))
		}
	}
	id.Namespace = foreign.WithoutCredentials(cmp.Or(aliases[id.Namespace], id.Namespace))
	return id
}

// Namespace returns a namespace as the datasets in it are stored.
func Namespace(spelled string, aliases map[string]string) string {
	return identifier{Namespace: spelled}.canonical(aliases).Namespace
}

// relation splits a dataset's name into catalog, database and name.
func (id identifier) relation() lineage.Relation {
	r := lineage.Relation{Namespace: id.Namespace, Name: id.Name, Kind: lineage.Table}
	if len(id.Name) > 1 && id.Name[0] == '@' {
		r.Name, r.Kind = id.Name[1:], lineage.Stage
		return r
	}
	scheme, _, _ := strings.Cut(id.Namespace, ":")
	if slices.Contains(flatSchemes, scheme) && !strings.HasPrefix(id.Name, `"`) {
		return r
	}
	switch parts := splitName(id.Name); len(parts) {
	case 0:
	case 1:
		r.Name = parts[0]
	case 2:
		r.Database, r.Name = parts[0], parts[1]
	default:
		r.Catalog, r.Database, r.Name = parts[0], parts[1], strings.Join(parts[2:], ".")
	}
	return r
}

// parts returns the parts of a dataset's name, of which there is at least one.
func (id identifier) parts() []string {
	r := id.relation()
	qualifiers := slices.DeleteFunc([]string{r.Catalog, r.Database}, func(part string) bool { return part == "" })
	return append(qualifiers, r.Name)
}

// isLocation reports whether id is a path or a topic, and not a table of some catalog.
func (id identifier) isLocation() bool {
	return slices.Contains(flatSchemes, id.scheme()) || strings.Contains(id.Name, "/")
}

// splitName returns the parts of a dotted name, which may be double-quoted, or
// nil for a path or anything else.
func splitName(name string) []string {
	parts := make([]string, 0, 3)
	for {
		end := strings.IndexByte(name+".", '.')
		part := name[:end]
		if strings.HasPrefix(name, `"`) {
			if end = quotedLength(name); end == 0 {
				return nil
			}
			part = strings.ReplaceAll(name[1:end-1], `""`, `"`)
		} else if strings.Contains(part, "/") {
			return nil
		}
		parts = append(parts, part)
		switch {
		case part == "" || end < len(name) && name[end] != '.':
			return nil
		case end == len(name):
			return parts
		}
		name = name[end+1:]
	}
}

// quotedLength returns the length of the quoted part at the start of text, or
// zero if it never ends.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			if i++; i == len(text) || text[i] != '"' {
				return i
			}
		}
	}
	return 0
}

// identify is the inverse of relation. It quotes only where it must, since
// other consumers expect bare names.
func identify(r *lineage.Relation) identifier {
	if r.Kind == lineage.Stage {
		return identifier{r.Namespace, "@" + r.Name}
	}
	parts := slices.DeleteFunc([]string{r.Catalog, r.Database, r.Name}, func(part string) bool { return part == "" })
	id := identifier{r.Namespace, strings.Join(parts, ".")}
	if read := id.relation(); read.QualifiedName() != r.QualifiedName() {
		for i, part := range parts {
			parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
		id.Name = strings.Join(parts, ".")
	}
	return id
}
