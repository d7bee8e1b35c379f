//go:build interop

package postgres_test

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

// Before 17 there is no login trigger, so capture run alone pauses new sessions.
func TestBudgetWithoutALoginTrigger(t *testing.T) {
	t.Parallel()
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: 16})
	source := capturetest.NewSource(t, server, capturetest.NewStore(t))
	source.Admin("ALTER ROLE " + capturetest.Reader + " SET default_transaction_read_only = on")
	source.Install(capture.InstallOptions{LogBudget: "1MB"})
	logsTrees := func() bool {
		session := capturetest.Connect(t, source.WriterURL())
		defer session.End()
		return slices.Equal(session.Strings("SHOW debug_print_parse"), []string{"on"})
	}
	source.Write("SELECT '" + strings.Repeat("x", 300_000) + "'")
	if !logsTrees() {
		t.Fatal("the role was paused with nothing to pause it")
	}
	source.Capture()
	source.Capture()
	if spots := strings.Join(source.BlindSpots(), "\n"); logsTrees() || !strings.Contains(spots, "past its budget") {
		t.Errorf("past the budget, the role logs trees: %t; the blind spots are %q", logsTrees(), spots)
	}
	source.Install(capture.InstallOptions{LogBudget: "1GB"})
	if !logsTrees() {
		t.Error("a larger budget did not end the pause")
	}
}
