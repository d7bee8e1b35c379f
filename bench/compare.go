package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"time"
)

const tableHeader = `| Measure | Headwater | Beside | Ratio (least to most) | Target | Met |
|---|---|---|---|---|---|
`

// A comparison measures two sides in turn. Its ratio is ours over theirs, taken
// within each round.
type comparison struct {
	measure, beside, unit string
	// One of the two targets is set.
	atLeast, atMost float64
	// under, if set, is a further bound on our side in every round.
	under        float64
	ours, theirs func() float64
	// rounds is set for what takes too long to repeat as often as the rest.
	rounds int
}

// run prints a row, and returns the median of our side.
func (c comparison) run() float64 {
	var ours, theirs, ratios []float64
	count := *rounds
	if c.rounds > 0 {
		count = min(count, c.rounds)
	}
	for round := range count {
		sides := []func(){func() { ours = append(ours, c.ours()) }, func() { theirs = append(theirs, c.theirs()) }}
		if round%2 == 1 {
			slices.Reverse(sides)
		}
		for _, side := range sides {
			runtime.GC()
			side()
		}
		ratios = append(ratios, ours[round]/theirs[round])
	}
	ratio := quantile(ratios, 0.5)
	target, met := "at least "+figure(c.atLeast), ratio >= c.atLeast
	if c.atMost > 0 {
		target, met = "at most "+figure(c.atMost), ratio <= c.atMost
	}
	if c.under > 0 {
		target, met = fmt.Sprintf("%s, and under %s %s", target, figure(c.under), c.unit), met && slices.Max(ours) < c.under
	}
	fmt.Printf("| %s | %s %s | %s: %s | **%s** (%s to %s) | %s | %s |\n", c.measure, figure(quantile(ours, 0.5)), c.unit,
		c.beside, figure(quantile(theirs, 0.5)), figure(ratio), figure(slices.Min(ratios)), figure(slices.Max(ratios)),
		target, map[bool]string{true: "yes", false: "no"}[met])
	return quantile(ours, 0.5)
}

// quantile takes the nearest rank.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[max(int(math.Ceil(q*float64(len(sorted))))-1, 0)]
}

// figure keeps three significant digits.
func figure(x float64) string {
	rounded := must(strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64))
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	for comma := len(text) - 3; rounded >= 1000 && comma > 0; comma -= 3 {
		text = text[:comma] + "," + text[comma:]
	}
	return text
}

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}
