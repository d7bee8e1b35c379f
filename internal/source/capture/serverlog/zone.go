package serverlog

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Zone reads the log's timestamps, which are local and end in an abbreviation
// that may mean several offsets.
type Zone struct {
	location *time.Location
	// offsets holds the abbreviations whose meaning the log itself has shown.
	offsets map[string]time.Duration
}

const localLayout = "2006-01-02 15:04:05.999"

// NewZone returns the Zone for a value of log_timezone.
func NewZone(name string) *Zone {
	location, err := time.LoadLocation(name)
	if err != nil {
		location = time.UTC // until learn knows better
	}
	return &Zone{location: location, offsets: map[string]time.Duration{"UTC": 0, "GMT": 0}}
}

// learn compares a session's local start time with its ID, which begins with
// the same moment in seconds since 1970.
func (z *Zone) learn(session, start string) {
	local, abbreviation := splitStamp(start)
	if _, known := z.offsets[abbreviation]; known {
		return
	}
	hex, _, _ := strings.Cut(session, ".")
	seconds, err := strconv.ParseInt(hex, 16, 64)
	if err != nil {
		return
	}
	if asUTC, err := time.Parse(localLayout, local); err == nil {
		z.offsets[abbreviation] = asUTC.Sub(time.Unix(seconds, 0))
	}
}

// Parse returns the moment that a timestamp names.
func (z *Zone) Parse(stamp string) (time.Time, error) {
	local, abbreviation := splitStamp(stamp)
	asUTC, err := time.Parse(localLayout, local)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w: bad timestamp", errMalformed)
	}
	if offset, known := z.offsets[abbreviation]; known {
		return asUTC.Add(-offset), nil
	}
	// When clocks go back an hour is repeated, and only the abbreviation says which is meant.
	for _, near := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		if name, offset := asUTC.Add(near).In(z.location).Zone(); name == abbreviation {
			return asUTC.Add(-time.Duration(offset) * time.Second), nil
		}
	}
	moment, err := time.ParseInLocation(localLayout, local, z.location)
	return moment.UTC(), err
}

func splitStamp(stamp string) (local, abbreviation string) {
	if i := strings.LastIndexByte(stamp, ' '); i > len("2006-01-02") {
		return stamp[:i], stamp[i+1:]
	}
	return stamp, ""
}
