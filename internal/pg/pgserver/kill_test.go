package pgserver_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

// ownerVariable makes the test binary an owner of a server, for a test to kill.
const ownerVariable = "LOCAL_TEST_OWNER"

func TestMain(m *testing.M) {
	if dir, isOwner := os.LookupEnv(ownerVariable); isOwner {
		log.Fatal(own(dir))
	}
	testenv.Main(m)
}

func own(dir string) error {
	ctx := context.Background()
	server, err := pgserver.StartPostgres(ctx, pgserver.PostgresOptions{Dir: dir, Settings: map[string]string{"fsync": "off"}})
	if err != nil {
		return err
	}
	fmt.Printf("%s\n%s\nready", server.URL(), server.DataDir())
	time.Sleep(testenv.Patience)
	return server.Stop()
}

func startOwner(t *testing.T, dir string) (owner *testenv.Process, url, data string) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	owner = testenv.Start(t, []string{ownerVariable + "=" + dir}, self)
	owner.AwaitOutput("ready")
	lines := strings.Split(owner.Stdout(), "\n")
	return owner, lines[0], lines[1]
}

func TestKillLeavesNothing(t *testing.T) {
	t.Parallel()
	owner, url, data := startOwner(t, "")
	open, err := pgx.Connect(t.Context(), url)
	check(t, err)
	owner.Kill()
	testenv.Eventually(t, func() error {
		if _, err := os.Stat(filepath.Dir(data)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is still there", data)
		}
		return nil
	})
	if open.Ping(t.Context()) == nil {
		t.Error("a backend outlived its owner")
	}
	if _, err := pgx.Connect(t.Context(), url); err == nil {
		t.Error("the server outlived its owner")
	}
}

func TestStartRightAfterKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	owner, url, _ := startOwner(t, dir)
	ask(t, url, "CREATE TABLE kept AS SELECT 7 AS n")
	owner.Kill()
	expect(t, testenv.Postgres(t, pgserver.PostgresOptions{Dir: dir}).URL(), "SELECT n FROM kept", "7")
}
