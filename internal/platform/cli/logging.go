package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"headwater/internal/platform/terminal"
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

// printable keeps a message's own lines, since an error may list several causes.
func printable(message string) string {
	lines := strings.Split(strings.ReplaceAll(message, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = terminal.Safe(line)
	}
	return strings.Join(lines, "\n")
}
