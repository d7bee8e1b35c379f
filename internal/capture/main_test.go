package capture_test

import (
	"log/slog"
	"testing"

	"headwater/internal/testenv"
)

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	testenv.Main(m)
}
