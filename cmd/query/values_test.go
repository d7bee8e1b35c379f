package main

import (
	"testing"
	"time"
)

func TestSinceTakesSpansDatesAndTimes(t *testing.T) {
	noon := time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"30d":                       time.Now().Add(-30 * 24 * time.Hour),
		"12h":                       time.Now().Add(-12 * time.Hour),
		"2026-12-01":                noon.Add(-12 * time.Hour),
		"2026-12-01 12:00":          noon,
		"2026-12-01T13:00:00+01:00": noon,
	} {
		var got time.Time
		if err := (moment{&got}).Set(text); err != nil || got.Sub(want).Abs() > 10*time.Minute {
			t.Errorf("%s is %s (%v), want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "-1d", "-1h", "30", "2026-13-01"} {
		if (moment{new(time.Time)}).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
