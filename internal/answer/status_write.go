package answer

import (
	"slices"
	"strings"
	"time"

	"headwater/internal/render"
	"headwater/pgstore"
)

// maxReason keeps a reason to two or three lines. JSON has the whole of it.
const maxReason = 200

// Write writes h as JSON, or else as one screen.
func (h *Health) Write(o Output) error {
	if o.Format == JSON {
		return render.JSON(o.Stdout, h)
	}
	return o.text(func(p *render.Printer) {
		switch {
		case len(h.Problems) > 0:
			p.Paragraph(render.Red, "Needs attention: "+strings.Join(h.Problems, ", ")+".")
		case h.NewestEvent == nil && h.Objects == pgstore.ObjectCounts{}:
			p.Paragraph(render.Yellow, "Nothing is stored for this tenant yet. Check --tenant, and that 'ingest run' and a producer are running.")
		default:
			p.Paragraph(render.Green, "No problem found.")
		}
		section := func(header []string, rows [][]string) {
			if len(rows) > 0 {
				p.Line(render.Plain, "")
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
		lag = render.Count(*h.Lag, "record")
	}
	objects := render.Count(c.Tables, "table") + ", " + render.Count(c.Views, "view") + ", " + render.Count(c.Stages, "stage") +
		", with " + render.Count(c.Columns, "column")
	if c.Dropped > 0 {
		objects += "; " + render.Number(c.Dropped) + " dropped"
	}
	edges := "too many to count within --count-timeout"
	if e := h.Edges; e != nil {
		edges = render.Number(e.Objects) + " between objects, " + render.Number(e.Columns) + " between columns, " + render.Number(e.Indirect) + " indirect"
	}
	sources := "none sends heartbeats"
	if len(h.Sources) > 0 {
		sources = render.Number(len(h.Sources)) + ", " + render.Number(h.silentSources()) + " silent"
	}
	return [][]string{
		{"Tenant", h.Tenant},
		{"Lag", lag},
		{"Newest event", h.moment(h.NewestEvent)},
		{"Last stored", h.moment(h.LastStored)},
		{"Objects", objects},
		{"Edges", edges},
		{"Gaps", render.Number(h.Gaps.Total)},
		{"Dead letters", render.Number(h.DeadLetters.Total)},
		{"Sources", sources},
	}
}

func (h *Health) moment(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return h.age(t) + " (" + render.Time(*t) + " UTC)"
}

func (h *Health) age(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return render.Age(*t, h.Now)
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
		lag := render.Number(total)
		if worst == nil {
			lag = "-"
		} else if total > 0 && len(partitions) > 1 {
			lag += " (" + render.Number(*worst.Lag) + " in partition " + render.Number(int(worst.Partition)) + ")"
		}
		return []string{topic, render.Number(len(partitions)), lag, h.age(newest), h.age(stored)}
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
		return []string{render.Number(r.Count), r.Example, render.Clip(r.Reason, maxReason)}
	})
	if others > 0 {
		rows = append(rows, []string{render.Number(others), "", "(other reasons)"})
	}
	return rows
}
