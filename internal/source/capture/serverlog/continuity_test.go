package serverlog

import (
	"testing"
	"time"
)

// Which log gets the message that jsonlog is on again is a race, so a real server shows this side of it only at times.
func TestContinuityTellsAReloadThatSwitchedJSONOn(t *testing.T) {
	for _, c := range []struct {
		value string
		after time.Duration
		hole  bool
	}{
		{"jsonlog", time.Millisecond, false},
		{"stderr, jsonlog", time.Millisecond, true}, // it had that value before, so it had another in between
		{"jsonlog", time.Minute, true},              // the log lacks the beginning of this reload
	} {
		var continuity Continuity
		continuity.Start("stderr,jsonlog")
		reload := Record{Backend: "postmaster", Session: "1.1", Line: 7, Time: time.Unix(1000, 0)}
		continuity.Check(&reload)
		changed := reload
		changed.Line, changed.Time, changed.Message = 8, reload.Time.Add(c.after), "log_destination changed to "+c.value
		if since, why := continuity.Check(&changed); (why != "") != c.hole || !since.Equal(reload.Time) {
			t.Errorf("%+v gave %q since %v", c, why, since)
		}
	}
}
