package api

import (
	"testing"
	"time"
)

func TestASurveyIsGivenAgainOnlyIfUnchangedOrSlow(t *testing.T) {
	began := time.Now()
	for _, c := range []struct {
		took, age time.Duration
		state     string
		want      bool
	}{
		{time.Millisecond, time.Minute, "same", true},
		{time.Millisecond, time.Hour, "same", false},
		{time.Millisecond, 0, "changed", false},
		{time.Second, 19 * time.Second, "changed", true},
		{time.Second, 21 * time.Second, "changed", false},
	} {
		last := lastSurvey{state: "same", began: began, took: c.took}
		if got := last.serves(c.state, began.Add(c.age)); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
