package answer

import (
	"slices"
	"strings"
	"time"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// maxReason keeps a reason to two or three lines. JSON has the whole of it.
const maxReason = 200

// Write writes h as JSON, or else as one screen.
func (h *Health) Write(o Output) error {
	if o.Format == JSON {
		return terminal.JSON(o.Stdout, h)
	}
	return o.text(func(p *terminal.Printer) {
		switch {
		case len(h.Problems) > 0:
			p.Paragraph(terminal.Red, "Needs attention: "+strings.Join(h.Problems, ", ")+".")
		case h.NewestEvent == nil && h.Objects == pgstore.ObjectCounts{}:
			p.Paragraph(terminal.Yellow, "Nothing is stored for this tenant yet. Check --tenant, and that 'ingest run' and a producer are running.")
		default:
			p.Paragraph(terminal.Green, "No problem found.")
		}
		section := func(header []string, rows [][]string) {
			if len(rows) > 0 {
				p.Line(terminal.Plain, "")
				p.Table(header, rows)
			}
		}
		section(nil, h.summary())
		section([]string{"TOPIC", "PARTITIONS", "LAG", "NEWEST EVENT", "LAST STORED"}, h.topicRows())
		section([]string{"SOURCE", "NAMESPACE", "STATE", "LAST HEARTBEAT"}, each(h.Sources, h.sourceRow))
		section([]string{"GAPS", "SUCH AS", "REASON"}, reasonRows(h.Gaps))
		section([]string{"DEAD LETTERS", "SUCH AS", "REASON"}, reasonRows(h.DeadLetters))
	})
}

func (h *Health) summary() [][]string {
	c := h.Objects
	lag := "unknown: " + h.whyNoLag
	if h.Lag != nil {
		lag = terminal.Count(*h.Lag, "record")
	}
	objects := terminal.Count(c.Tables, "table") + ", " + terminal.Count(c.Views, "view") + ", " + terminal.Count(c.Stages, "stage") +
		", with " + terminal.Count(c.Columns, "column")
	if c.Dropped > 0 {
		objects += "; " + terminal.Number(c.Dropped) + " dropped"
	}
	edges := "too many to count within --count-timeout"
	if e := h.Edges; e != nil {
		edges = terminal.Number(e.Objects) + " between objects, " + terminal.Number(e.Columns) + " between columns, " + terminal.Number(e.Indirect) + " indirect"
	}
	sources := "none sends heartbeats"
	if len(h.Sources) > 0 {
		sources = terminal.Number(len(h.Sources)) + ", " + terminal.Number(h.silentSources()) + " silent"
	}
	return [][]string{
		{"Tenant", h.Tenant},
		{"Lag", lag},
		{"Newest event", h.moment(h.NewestEvent)},
		{"Last stored", h.moment(h.LastStored)},
		{"Objects", objects},
		{"Edges", edges},
		{"Gaps", terminal.Number(h.Gaps.Total)},
		{"Dead letters", terminal.Number(h.DeadLetters.Total)},
		{"Sources", sources},
	}
}

func (h *Health) moment(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return h.age(t) + " (" + terminal.Time(*t) + " UTC)"
}

func (h *Health) age(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return terminal.Age(*t, h.Now)
}

// topicRows sums up each topic's partitions, and names the one furthest behind.
func (h *Health) topicRows() [][]string {
	return each(h.topics(), func(topic string) []string {
		partitions := slices.DeleteFunc(slices.Clone(h.Partitions), func(p Partition) bool { return p.Topic != topic })
		var newest, stored *time.Time
		var total int64
		var worst *Partition
		for _, p := range partitions {
			newest, stored = later(newest, p.LastEventTime), later(stored, p.UpdatedAt)
			if p.Lag == nil {
				continue
			}
			if total += *p.Lag; worst == nil || *p.Lag > *worst.Lag {
				worst = &p
			}
		}
		lag := terminal.Number(total)
		if worst == nil {
			lag = "-"
		} else if total > 0 && len(partitions) > 1 {
			lag += " (" + terminal.Number(*worst.Lag) + " in partition " + terminal.Number(int(worst.Partition)) + ")"
		}
		return []string{topic, terminal.Number(len(partitions)), lag, h.age(newest), h.age(stored)}
	})
}

func (h *Health) sourceRow(s pgstore.Source) []string {
	state := "alive"
	if s.Silent {
		state = "SILENT"
	} else if s.DueBy == nil {
		state = "stopped"
	}
	return []string{s.Name, s.Namespace, state, h.age(&s.LastHeartbeat)}
}

func reasonRows(t pgstore.Tally) [][]string {
	others := t.Total
	rows := each(t.Reasons, func(r pgstore.ReasonCount) []string {
		others -= r.Count
		return []string{terminal.Number(r.Count), r.Example, terminal.Clip(r.Reason, maxReason)}
	})
	if others > 0 {
		rows = append(rows, []string{terminal.Number(others), "", "(other reasons)"})
	}
	return rows
}
