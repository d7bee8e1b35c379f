package gate

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Acceptances map the ID of each accepted objection to the time after which it
// returns. The zero time accepts it for good.
type Acceptances map[string]time.Time

var idPattern = regexp.MustCompile(`^[a-z][a-z-]*-[0-9a-f]{12}$`)

// ParseAcceptances reads lines of "ID [TIME] [# reason]". An ID that matches no
// objection is no error: one file serves many changes.
func ParseAcceptances(text string) (Acceptances, error) {
	accepted := Acceptances{}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		id := fields[0]
		if !idPattern.MatchString(id) {
			return nil, fmt.Errorf("line %d: %.60q is not the ID of an objection: expected ID [TIME] [# reason]", i+1, id)
		}
		until, err := parseTime(strings.Join(fields[1:], " "))
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		// Lines are appended over time, so of two for one ID the wider counts.
		if earlier, repeated := accepted[id]; !repeated || until.IsZero() || !earlier.IsZero() && until.After(earlier) {
			accepted[id] = until
		}
	}
	return accepted, nil
}

// TimeLayouts are the ways in which users may write a time. One without a zone is in UTC.
var TimeLayouts = []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"}

func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range TimeLayouts {
		if t, err := time.Parse(layout, text); err == nil && !t.IsZero() {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time such as 2026-12-01T08:00:00Z; a reason goes behind a #", text)
}

// Accepts reports whether an objection is accepted, given when it was last seen.
func (a Acceptances) Accepts(id string, lastSeen time.Time) bool {
	until, listed := a[id]
	return listed && (until.IsZero() || !lastSeen.After(until))
}

// Mark returns one objection for each ID, with its latest times and with Accepted set.
func (a Acceptances) Mark(objections []Objection) []Objection {
	marked, index := []Objection{}, map[string]int{}
	for _, o := range objections {
		o.Accepted = a.Accepts(o.ID, o.LastSeen)
		if i, repeated := index[o.ID]; !repeated {
			index[o.ID] = len(marked)
			marked = append(marked, o)
		} else {
			elsewhere := o.Elsewhere && marked[i].Elsewhere
			if o.LastSeen.After(marked[i].LastSeen) {
				marked[i] = o
			}
			marked[i].Elsewhere = elsewhere
		}
	}
	return marked
}

// AcceptLine returns the line that accepts o, less its comment.
func (o Objection) AcceptLine() string {
	if o.ReturnsAfter.IsZero() {
		return o.ID
	}
	return o.ID + " " + o.ReturnsAfter.UTC().Format(time.RFC3339Nano)
}
