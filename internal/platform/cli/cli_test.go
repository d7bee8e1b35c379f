package cli

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

type sweep struct {
	all, quiet bool
	every      time.Duration
	output     bytes.Buffer
}

func runSweep(t *testing.T, args ...string) *sweep {
	t.Helper()
	s := new(sweep)
	cmd := &cobra.Command{Use: "sweep", RunE: func(*cobra.Command, []string) error { return nil }}
	cmd.Flags().BoolVar(&s.all, "all", false, "delete everything")
	cmd.Flags().BoolVar(&s.quiet, "quiet", false, "say nothing")
	cmd.Flags().DurationVar(&s.every, "every", 48*time.Hour, "pause")
	Deletes(cmd.Flags(), "all")
	root := &cobra.Command{Use: "test"}
	root.AddCommand(cmd)
	root.SetOut(&s.output)
	root.SetErr(&s.output)
	if code := Run(t.Context(), root, append([]string{"sweep"}, args...)); code != 0 {
		t.Fatalf("exit %d: %s", code, &s.output)
	}
	return s
}

func TestAFlagThatDeletesHasNoVariable(t *testing.T) {
	t.Setenv("HEADWATER_ALL", "true")
	t.Setenv("HEADWATER_QUIET", "true")
	if s := runSweep(t); s.all || !s.quiet {
		t.Errorf("the variables set --all to %t and --quiet to %t", s.all, s.quiet)
	}
	if !runSweep(t, "--all").all {
		t.Error("--all does nothing")
	}
	help := runSweep(t, "--help").output.String()
	if strings.Contains(help, "HEADWATER_ALL") || !strings.Contains(help, "HEADWATER_QUIET") {
		t.Errorf("the help names the wrong variables:\n%s", help)
	}
}

func TestEveryDurationFlagTakesDays(t *testing.T) {
	if got := runSweep(t, "--every", "1d").every; got != 24*time.Hour {
		t.Errorf("--every 1d gave %s", got)
	}
	t.Setenv("HEADWATER_EVERY", "3d")
	if got := runSweep(t).every; got != 72*time.Hour {
		t.Errorf("HEADWATER_EVERY=3d gave %s", got)
	}
	if help := runSweep(t, "--help").output.String(); !strings.Contains(help, "(default 2d)") {
		t.Errorf("the help does not give the default in days:\n%s", help)
	}
}
