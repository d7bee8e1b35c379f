// Package progress shows a bar on a terminal, and nothing anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Bar shows how far a job has come. It is safe for concurrent use.
type Bar struct {
	mu  sync.Mutex
	out io.Writer
	// bar is nil off a terminal, and after Close.
	bar *progressbar.ProgressBar
}

// New returns a bar that counts items. It is a spinner unless total is positive.
func New(out io.Writer, label string, total int64) *Bar {
	return newBar(out, label, total, progressbar.OptionShowCount())
}

// NewBytes returns a bar that counts bytes.
func NewBytes(out io.Writer, label string, total int64) *Bar {
	return newBar(out, label, total, progressbar.OptionShowBytes(true))
}

// IsTerminal reports whether w is a terminal that can redraw a line.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Hidden returns a bar that never shows, for a job whose results share the terminal.
func Hidden(out io.Writer) *Bar { return &Bar{out: out} }

func newBar(out io.Writer, label string, total int64, unit progressbar.Option) *Bar {
	if !IsTerminal(out) {
		return Hidden(out)
	}
	if total <= 0 {
		total = -1
	}
	return &Bar{out: out, bar: progressbar.NewOptions64(total, unit,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish())}
}

// Add counts n more units as done.
func (b *Bar) Add(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bar != nil {
		_ = b.bar.Add64(n) // A bar that cannot be drawn must not fail the job.
	}
}

// Printf writes one line, on a terminal or not, without garbling the bar.
func (b *Bar) Printf(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bar != nil {
		_ = b.bar.Clear()
	}
	_, _ = fmt.Fprintln(b.out, fmt.Sprintf(format, args...))
}

// Close takes the bar off the terminal. It may be called more than once.
func (b *Bar) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}

// Reader returns a reader that counts the bytes read from r as done.
func (b *Bar) Reader(r io.Reader) io.Reader { return countingReader{r, b} }

type countingReader struct {
	source io.Reader
	bar    *Bar
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.bar.Add(int64(n))
	return n, err
}
