package api

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"headwater/internal/answer"
	"headwater/internal/platform/cli"
)

// A name has four parts of 1,024 bytes at most, which quoting may double.
const maxValueBytes = 10_000

// parameters reads a query string and keeps the first fault. A parameter that
// no route reads is a fault too: a misspelt one would change the answer unseen.
type parameters struct {
	values url.Values
	known  []string
	fault  error
}

func newParameters(rawQuery string) *parameters {
	values, err := url.ParseQuery(rawQuery)
	p := &parameters{values: values}
	if err != nil {
		p.fail("the query string is malformed: %v", err)
	}
	return p
}

func (p *parameters) fail(format string, args ...any) {
	if p.fault == nil {
		p.fault = fmt.Errorf(format, args...)
	}
}

func (p *parameters) check() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !slices.Contains(p.known, name) {
			return fmt.Errorf("unknown parameter %q: this route takes [%s]", name, strings.Join(p.known, ", "))
		}
	}
	return p.fault
}

// list returns the values of a parameter that may be given up to most times.
func (p *parameters) list(name string, most int) []string {
	p.known = append(p.known, name)
	values := p.values[name]
	if len(values) > most {
		p.fail("%s is given %d times, and the limit is %d", name, len(values), most)
	}
	for _, value := range values {
		if len(value) > maxValueBytes {
			p.fail("%s is longer than %d bytes", name, maxValueBytes)
		} else if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
			p.fail("%s must be UTF-8 without NUL", name)
		}
	}
	return values
}

func (p *parameters) text(name string) string {
	if values := p.list(name, 1); len(values) > 0 {
		return values[0]
	}
	return ""
}

func (p *parameters) required(name string) string {
	value := p.text(name)
	if strings.TrimSpace(value) == "" {
		p.fail("%s is required", name)
	}
	return value
}

// choice returns one of options in upper case, or "" if the parameter is absent.
func (p *parameters) choice(name string, options ...string) string {
	value := p.text(name)
	if value != "" && !slices.Contains(options, strings.ToLower(value)) {
		p.fail("%s is %q: expected one of %s", name, value, strings.Join(options, ", "))
	}
	return strings.ToUpper(value)
}

func (p *parameters) flag(name string) bool { return p.choice(name, "true", "false") == "TRUE" }

func (p *parameters) number(name string, fallback, least, most int) int {
	value := p.text(name)
	if value == "" {
		return fallback
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < least || n > most {
		p.fail("%s is %q: expected a whole number from %d to %d", name, value, least, most)
	}
	return n
}

func (p *parameters) moment(name string) time.Time {
	value := p.text(name)
	if value == "" {
		return time.Time{}
	}
	// An unescaped + in a zone offset arrives as a space.
	if strings.Contains(value, "T") {
		value = strings.Replace(value, " ", "+", 1)
	}
	moment, err := answer.ParseMoment(value)
	if err != nil {
		p.fail("%s is %q: %v", name, value, err)
	}
	return moment
}

func (p *parameters) duration(name string, fallback time.Duration) time.Duration {
	value := p.text(name)
	if value == "" {
		return fallback
	}
	duration, err := cli.ParseDuration(value)
	if err != nil {
		p.fail("%s is %q: %v", name, value, err)
	}
	return duration
}
