package terminal

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Clip shortens text to at most limit characters by leaving out its middle.
func Clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes, tail := []rune(text), (limit-1)/2
	return string(runes[:limit-1-tail]) + "…" + string(runes[len(runes)-tail:])
}

// Count writes a number with its noun, as in "1 gap" and "1,950 gaps".
func Count[N int | int64](n N, noun string) string {
	if stem, endsInY := strings.CutSuffix(noun, "y"); n != 1 && endsInY && strings.TrimRight(stem, "aeiou") == stem {
		noun = stem + "ies"
	} else if n != 1 && strings.HasSuffix(noun, "x") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes n with its thousands apart.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// List names the first few items in a sentence, and counts the rest.
func List(items []string) string {
	const shown = 3
	switch last := len(items) - 1; {
	case last < 1:
		return strings.Join(items, "")
	case last > shown:
		return strings.Join(items[:shown], ", ") + " and " + Number(len(items)-shown) + " more"
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// Time writes t to the minute, in UTC.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

// Age says roughly how long before now t was.
func Age(t, now time.Time) string {
	const day = 24 * time.Hour
	age := now.Sub(t)
	var span string
	switch d := age.Abs(); {
	case d < 2*time.Second:
		return "just now"
	case d < 2*time.Minute:
		span = Count(int64(d/time.Second), "second")
	case d < 2*time.Hour:
		span = Count(int64(d/time.Minute), "minute")
	case d < 2*day:
		span = Count(int64(d/time.Hour), "hour")
	default:
		span = Count(int64(d/day), "day")
	}
	if age < 0 {
		return span + " in the future"
	}
	return span + " ago"
}
