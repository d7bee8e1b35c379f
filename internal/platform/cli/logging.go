package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

type logFlags struct{ level, format string }

func addLogFlags(root *cobra.Command) *logFlags {
	var f logFlags
	root.PersistentFlags().StringVar(&f.level, "log-level", "info", "least level to log: debug, info, warn or error")
	root.PersistentFlags().StringVar(&f.format, "log-format", "text", "form of log lines: text or json")
	return &f
}

// install makes slog's default logger follow the flags.
func (f *logFlags) install(w io.Writer) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(f.level)); err != nil {
		return fmt.Errorf("--log-level is %q: expected debug, info, warn or error", f.level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(w, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(w, options)))
	default:
		return fmt.Errorf("--log-format is %q: expected text or json", f.format)
	}
	return nil
}

// printable spells out control characters, since an error may quote users' names.
func printable(message string) string {
	var b strings.Builder
	for _, r := range message {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
