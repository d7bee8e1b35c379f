package wire

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"headwater/lineage"
)

// An Encoder appends compact JSON to Data. What it is given must be valid.
type Encoder struct{ Data []byte }

// separate adds a comma, unless the next value is a first member or follows its name.
func (e *Encoder) separate() {
	if n := len(e.Data); n > 0 && e.Data[n-1] != '{' && e.Data[n-1] != '[' && e.Data[n-1] != ':' {
		e.Data = append(e.Data, ',')
	}
}

// Open starts an object or a list.
func (e *Encoder) Open(bracket byte) {
	e.separate()
	e.Data = append(e.Data, bracket)
}

// Close ends an object or a list.
func (e *Encoder) Close(bracket byte) { e.Data = append(e.Data, bracket) }

// Key starts a member, whose name must need no escapes.
func (e *Encoder) Key(name string) *Encoder {
	e.separate()
	e.Data = append(append(append(e.Data, '"'), name...), '"', ':')
	return e
}

// FreeKey starts a member of any name.
func (e *Encoder) FreeKey(name string) *Encoder {
	e.Quote(name)
	e.Data = append(e.Data, ':')
	return e
}

// Quote writes a string.
func (e *Encoder) Quote(value string) {
	e.separate()
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			e.Data, _ = jsontext.AppendQuote(e.Data, value) // It fails only on invalid UTF-8.
			return
		}
	}
	e.Data = append(append(append(e.Data, '"'), value...), '"')
}

// Int writes an integer.
func (e *Encoder) Int(value int64) {
	e.separate()
	e.Data = strconv.AppendInt(e.Data, value, 10)
}

// Float writes a finite number.
func (e *Encoder) Float(value float64) {
	e.separate()
	e.Data = strconv.AppendFloat(e.Data, value, 'f', -1, 64)
}

// Optional writes a string member, unless it is empty.
func (e *Encoder) Optional(name, value string) {
	if value != "" {
		e.Key(name).Quote(value)
	}
}

// Flag writes a member that is true, and leaves out one that is false.
func (e *Encoder) Flag(name string, set bool) {
	if set {
		e.Key(name)
		e.Data = append(e.Data, "true"...)
	}
}

// list writes a list member, unless it is empty.
func list[T any](e *Encoder, name string, values []T, write func(*T)) {
	if len(values) == 0 {
		return
	}
	e.Key(name).Open('[')
	for i := range values {
		write(&values[i])
	}
	e.Close(']')
}

// Catalog writes the catalog member of an event in the given namespace.
func (e *Encoder) Catalog(changes []lineage.CatalogChange, namespace string) {
	list(e, "catalog", changes, func(change *lineage.CatalogChange) {
		e.Open('{')
		e.Key("op").Quote(string(change.Op))
		e.Key("relation").relation(&change.Relation, namespace)
		e.Close('}')
	})
}

func (e *Encoder) relation(r *lineage.Relation, namespace string) {
	e.Open('{')
	if r.Namespace != namespace {
		e.Optional("namespace", r.Namespace)
	}
	e.Optional("catalog", r.Catalog)
	e.Optional("database", r.Database)
	e.Optional("name", r.Name)
	e.Optional("id", string(r.ID))
	e.Optional("kind", string(r.Kind))
	e.Optional("catalog_type", r.CatalogType)
	e.Optional("engine", r.Engine)
	e.Flag("temporary", r.Temporary)
	e.Flag("transient", r.Transient)
	if r.Columns != nil {
		e.Key("columns").Open('[')
		for _, column := range r.Columns {
			e.Open('{')
			e.Key("name").Quote(column.Name)
			e.Optional("id", string(column.ID))
			e.Flag("masked", column.Masked)
			e.Close('}')
		}
		e.Close(']')
	}
	if r.Base != nil {
		e.Key("base").relation(r.Base, namespace)
	}
	e.Close('}')
}
