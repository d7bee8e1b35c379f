package text

import (
	"slices"
	"strings"
	"time"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// maxReason keeps a reason to two or three lines. JSON has the whole of it.
const maxReason = 200

// health words the state of the pipeline on one screen.
type health struct{ *answer.Health }

func (h health) print(p page) {
	switch {
	case len(h.Problems) > 0:
		p.Paragraph(terminal.Red, "Needs attention: "+strings.Join(h.Problems, ", ")+".")
	case h.NewestEvent == nil && h.Objects == pgstore.ObjectCounts{}:
		p.Paragraph(terminal.Yellow, "Nothing is stored for this tenant yet. "+
			"Check --tenant, and that 'ingest run' and a producer are running.")
	default:
		p.Paragraph(terminal.Green, "No problem found.")
	}
	section(p, nil, h.summary())
	section(p, []string{"TOPIC", "PARTITIONS", "LAG", "NEWEST EVENT", "LAST STORED"}, h.topicRows())
	section(p, []string{"SOURCE", "NAMESPACE", "STATE", "LAST HEARTBEAT"}, answer.Each(h.Sources, h.sourceRow))
	section(p, []string{"GAPS", "SUCH AS", "REASON"}, reasonRows(h.Gaps))
	section(p, []string{"DEAD LETTERS", "SUCH AS", "REASON"}, reasonRows(h.DeadLetters))
	section(p, []string{"BLIND SPOT", "WHERE", "UNTIL (UTC)", "REASON"}, answer.Each(h.BlindSpots, blindSpotRow))
}

func (h health) summary() [][]string {
	c := h.Objects
	lag := "unknown: " + h.whyNoLag()
	if h.Lag != nil {
		lag = terminal.Count(*h.Lag, "record")
	}
	objects := terminal.Count(c.Tables, "table") + ", " + terminal.Count(c.Views, "view") + ", " +
		terminal.Count(c.Stages, "stage") + ", with " + terminal.Count(c.Columns, "column")
	if c.Dropped > 0 {
		objects += "; " + terminal.Number(c.Dropped) + " dropped"
	}
	edges := "too many to count within --count-timeout"
	if e := h.Edges; e != nil {
		edges = terminal.Number(e.Objects) + " between objects, " + terminal.Number(e.Columns) + " between columns, " +
			terminal.Number(e.Indirect) + " indirect"
	}
	sources := "none sends heartbeats"
	if len(h.Sources) > 0 {
		sources = terminal.Number(len(h.Sources)) + ", " + terminal.Number(h.SilentSources()) + " silent"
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

func (h health) moment(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return h.age(t) + " (" + terminal.Time(*t) + " UTC)"
}

func (h health) age(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return terminal.Age(*t, h.Now)
}

// topicRows sums up each topic's partitions, and names the one furthest behind.
func (h health) topicRows() [][]string {
	return answer.Each(h.Topics(), func(topic string) []string {
		ofOthers := func(p answer.Partition) bool { return p.Topic != topic }
		partitions := slices.DeleteFunc(slices.Clone(h.Partitions), ofOthers)
		var newest, stored *time.Time
		var total int64
		var worst *answer.Partition
		for _, p := range partitions {
			newest, stored = answer.Later(newest, p.LastEventTime), answer.Later(stored, p.UpdatedAt)
			if p.Lag == nil {
				continue
			}
			total += *p.Lag
			if worst == nil || *p.Lag > *worst.Lag {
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

func (h health) sourceRow(s pgstore.Source) []string {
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
	rows := answer.Each(t.Reasons, func(r pgstore.ReasonCount) []string {
		others -= r.Count
		return []string{terminal.Number(r.Count), r.Example, terminal.Clip(r.Reason, maxReason)}
	})
	if others > 0 {
		rows = append(rows, []string{terminal.Number(others), "", "(other reasons)"})
	}
	return rows
}

func (h health) whyNoLag() string {
	for _, note := range h.Notes {
		switch note.Code {
		case answer.NoKafka:
			return "cannot " + note.Detail
		case answer.NoTopic:
			return problem(note)
		}
	}
	if len(h.Measured) > 0 {
		return "this role sees no partition of " + terminal.List(h.Measured)
	}
	return "give --brokers to measure it"
}

// problem words a note on the pipeline as an item of a list.
func problem(note answer.Note) string {
	switch note.Code {
	case answer.SilentSource:
		return terminal.Count(note.Count, "silent source")
	case answer.DeadLetters:
		return terminal.Count(note.Count, "dead letter")
	case answer.BlindSpot:
		return terminal.Count(note.Count, "blind spot")
	case answer.Lagging:
		return "a lag of " + terminal.Count(note.Count, "record")
	case answer.NoKafka:
		return "Kafka does not answer"
	case answer.NoTopic:
		return "Kafka has no topic " + note.Detail
	case answer.TopicRewound:
		return "topic " + note.Detail + " ends before its stored offset"
	}
	return string(note.Code)
}

func blindSpotRow(b pgstore.BlindSpot) []string {
	where := place(gate.Scope{Namespace: b.Namespace, Database: b.Database})
	return []string{b.ID, where, terminal.Time(b.Until), terminal.Clip(b.Reason, maxReason)}
}
