package main

import (
	"fmt"
	"math"
)

// A point is the freshness, in milliseconds, at one load.
type point struct{ load, median, p99 float64 }

// drawPlot returns an SVG of freshness, on a logarithmic scale, against load.
func drawPlot(points []point) []byte {
	const width, height, left, right, top, bottom = 640, 340, 70, 580, 20, 290
	last, decades := points[len(points)-1], 1.0
	for _, p := range points {
		decades = max(decades, math.Ceil(math.Log10(p.p99)))
	}
	x := func(load float64) float64 { return left + (right-left)*load/last.load }
	y := func(ms float64) float64 { return bottom - (bottom-top)*math.Log10(max(ms, 1))/decades }

	var svg []byte
	add := func(format string, args ...any) { svg = fmt.Appendf(svg, format+"\n", args...) }
	label := func(x, y float64, anchor, colour, text string) {
		add(`<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, text)
	}
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="12">`, width, height)
	add(`<title>Time from produce to queryable, against load</title><rect width="100%%" height="100%%" fill="white"/>`)
	for ms := 1.0; ms <= math.Pow(10, decades); ms *= 10 {
		add(`<path d="M%d %.0fH%d" stroke="#ddd"/>`, left, y(ms), right)
		label(left-8, y(ms)+4, "end", "#444", figure(ms)+" ms")
	}
	step := math.Pow(10, math.Floor(math.Log10(last.load/2)))
	for step*8 < last.load {
		step *= 2
	}
	for load := 0.0; load <= last.load; load += step {
		label(x(load), bottom+18, "middle", "#444", figure(load))
	}
	label((left+right)/2, height-10, "middle", "#444", "recurring events a second")
	for _, line := range []struct {
		name, colour string
		value        func(point) float64
	}{
		{"median", "#1f6fb2", func(p point) float64 { return p.median }},
		{"p99", "#c2571a", func(p point) float64 { return p.p99 }},
	} {
		path := ""
		for _, p := range points {
			path += fmt.Sprintf("%.0f,%.0f ", x(p.load), y(line.value(p)))
			add(`<circle cx="%.0f" cy="%.0f" r="3" fill="%s"/>`, x(p.load), y(line.value(p)), line.colour)
		}
		add(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, path, line.colour)
		label(right+8, y(line.value(last))+4, "start", line.colour, line.name)
	}
	add(`</svg>`)
	return svg
}
