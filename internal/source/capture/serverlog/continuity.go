package serverlog

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// OfServer reports whether the record is the postmaster's or the checkpointer's.
func (r *Record) OfServer() bool { return r.Backend == "postmaster" || r.Backend == "checkpointer" }

// Continuity finds holes in the log from the records of the server's own processes. Those
// live as long as the server and number their lines, and the checkpointer logs every few
// minutes while anything is written. So a file that came and went unseen leaves a gap.
type Continuity struct {
	// Last has the latest record of each process.
	Last map[string]lineMark `json:",omitempty"`
	// Stopped is the time of the last postmaster's last record, from when a new one logs until it has started.
	Stopped time.Time `json:",omitzero"`
	// Destinations is log_destination, as far as the log has shown it.
	Destinations string `json:",omitempty"`
}

type lineMark struct {
	Session string
	Line    int64
	Time    time.Time
}

// oneReload is the most that lies between the records of one reload.
const oneReload = 250 * time.Millisecond

var destinationWord = regexp.MustCompile(`stderr|csvlog|syslog|jsonlog`)

func destinationsIn(text string) string {
	return strings.Join(destinationWord.FindAllString(strings.ToLower(text), -1), ",")
}

// Start gives the value of log_destination before the first record. Only the first call counts.
func (c *Continuity) Start(destination string) {
	if c.Destinations == "" {
		c.Destinations = destinationsIn(destination)
	}
}

// CheckStart takes a Startup record. If the server was last shut down later than the log
// shows it running, it returns since when, and why log must be missing.
func (c *Continuity) CheckStart(r *Record, zone *Zone) (since time.Time, why string) {
	since, c.Stopped = c.Stopped, time.Time{}
	stamp, clean := strings.CutPrefix(r.Message, cleanStart+" ")
	if stopped, err := zone.Parse(stamp); clean && err == nil && !since.IsZero() && stopped.After(since) {
		why = "the server ran for a time of which there is no JSON log"
	}
	return since, why
}

// Check takes the next record that is OfServer. It says why some log before it must be
// missing, if so, and since when. That time is zero if it is unknown.
func (c *Continuity) Check(r *Record) (since time.Time, why string) {
	last := c.Last[r.Backend]
	if c.Last == nil {
		c.Last = map[string]lineMark{}
	}
	c.Last[r.Backend] = lineMark{Session: r.Session, Line: r.Line, Time: r.Time}
	if r.Backend == "postmaster" && last.Session != r.Session {
		c.Stopped = last.Time
	}
	if last.Session == r.Session && r.Line > last.Line+1 {
		why = fmt.Sprintf("lines %d to %d of the %s are not in the log", last.Line+1, r.Line-1, r.Backend)
	}
	// A reload logs that it begins, and then what it changes. The one that switches jsonlog
	// on can log only the second, and the one that switches it off only the first.
	if now := destinationsIn(r.Message); strings.Contains(now, "jsonlog") {
		if now == c.Destinations || r.Time.Sub(last.Time) > oneReload {
			why = "the server wrote no JSON log for a time"
		}
		c.Destinations = now
	}
	return last.Time, why
}
