package broker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"headwater/internal/dev/broker"
	"headwater/internal/testing/testenv"
)

// folderVariable makes the test binary run a broker in that folder, for a test to kill.
const folderVariable = "BROKER_TEST_FOLDER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(folderVariable); dir != "" {
		log.Fatal(serveOneRecord(dir))
	}
	testenv.Main(m)
}

func serveOneRecord(dir string) error {
	running, err := broker.Start(broker.Options{Dir: dir, Topics: []string{"events"}})
	if err != nil {
		return err
	}
	if err := produce(context.Background(), running.Address(), "events", []byte("kept")); err != nil {
		return err
	}
	fmt.Println("ready")
	time.Sleep(testenv.Patience)
	return running.Stop()
}

func TestAcknowledgedRecordOutlivesAKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	self, err := os.Executable()
	check(t, err)
	owner := testenv.Start(t, []string{folderVariable + "=" + dir}, self)
	owner.AwaitOutput("ready")
	owner.Kill()
	if got := firstRecord(t, broker.Options{Dir: dir}, "events"); string(got) != "kept" {
		t.Errorf("the record is %q", got)
	}
}
