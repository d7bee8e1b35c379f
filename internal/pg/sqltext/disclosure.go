package sqltext

import "errors"

// A Disclosure says how much of a statement's text goes into its event. It is
// the value of a --query-text flag.
type Disclosure string

// The levels of disclosure.
const (
	Redacted Disclosure = "redacted"
	Full     Disclosure = "full"
	None     Disclosure = "none"
)

// Apply returns what may be shown of sql. The zero Disclosure redacts.
func (d Disclosure) Apply(sql string) string {
	switch d {
	case Full:
		return sql
	case None:
		return ""
	}
	return Redact(sql)
}

// Set parses a flag's value.
func (d *Disclosure) Set(value string) error {
	if level := Disclosure(value); level != Redacted && level != Full && level != None {
		return errors.New("expected redacted, full or none")
	}
	*d = Disclosure(value)
	return nil
}

func (d *Disclosure) String() string { return string(*d) }

// Type names the value in a flag's help.
func (*Disclosure) Type() string { return "redacted|full|none" }
