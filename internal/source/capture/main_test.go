package capture_test

import (
	"log/slog"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	testenv.Main(m)
}
