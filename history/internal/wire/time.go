package wire

import (
	"strings"
	"time"
)

// TimeExpected says in an error how a time is written.
const TimeExpected = "an RFC 3339 time with its zone, such as 2026-12-01T08:00:00Z"

// Time reads a time, to the microsecond.
func (c *Cursor) Time() time.Time {
	start, text := c.Offset(), c.Bytes(TimeExpected)
	var t time.Time
	if t.UnmarshalText(text) != nil {
		var err error
		if t, err = parseRareTime(string(text)); err != nil {
			c.Seek(start)
			c.Expected(TimeExpected)
		}
	}
	return t.UTC().Truncate(time.Microsecond)
}

// parseRareTime reads what RFC 3339 allows and Go does not: lower case, a space
// before the hour, and a leap second, which becomes the microsecond before it.
// It also takes a zone without its colon, as strftime writes one.
func parseRareTime(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	if zone := strings.LastIndexAny(text, "+-"); zone >= 0 && len(text)-zone == len("+0000") {
		text = text[:zone+3] + ":" + text[zone+3:]
	}
	const seconds = len("2006-01-02T15:04:")
	if len(text) > seconds && strings.HasPrefix(text[seconds:], "60") {
		t, err := time.Parse(time.RFC3339, text[:seconds]+"59"+text[seconds+2:])
		return t.Truncate(time.Second).Add(time.Second - time.Microsecond), err
	}
	return time.Parse(time.RFC3339, text)
}

// Time writes a member that is a time, unless it is zero.
func (e *Encoder) Time(name string, t time.Time) {
	if !t.IsZero() {
		e.Key(name).Quote(t.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano))
	}
}
