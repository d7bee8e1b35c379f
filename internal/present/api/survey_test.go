package api

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func TestWhenASurveyIsGivenAgainAndRenewed(t *testing.T) {
	began := time.Now()
	for _, c := range []struct {
		took, age     time.Duration
		state         string
		serves, isDue bool
	}{
		{time.Millisecond, time.Minute, "same", true, false},
		{time.Millisecond, time.Hour, "same", false, false},
		{time.Millisecond, 0, "changed", false, false},
		{time.Second, 19 * time.Second, "changed", true, false},
		{time.Second, 21 * time.Second, "changed", true, true},
		{time.Minute, 6 * time.Minute, "changed", true, true},
		{time.Second, time.Hour, "changed", false, true},
	} {
		last, now := lastSurvey{state: "same", began: began, took: c.took}, began.Add(c.age)
		if serves, isDue := last.serves(c.state, now), last.isDue(c.state, now); serves != c.serves || isDue != c.isDue {
			t.Errorf("%+v: got %t and %t", c, serves, isDue)
		}
	}
}

func TestASlowSurveyOutlastsItsRequestAndIsNotAwaitedAgain(t *testing.T) {
	database := testenv.Database(t)
	c := newClient(t, database, Options{Timeout: 2 * time.Second})
	must(t, c.store.Migrate(t.Context()))
	blocker, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer blocker.Close(t.Context())
	run := func(sql string) {
		_, err := blocker.Exec(t.Context(), sql)
		must(t, err)
	}

	run(`BEGIN; LOCK lineage.objects`)
	get[problem](c, "overview", http.StatusGatewayTimeout)
	run(`COMMIT`)

	// This lock is granted once the first survey has ended. No other can then end, so an answer is that one's.
	run(`CREATE TABLE a_change ()`)
	run(`BEGIN; LOCK lineage.objects`)
	testenv.Eventually(t, func() error {
		if status := c.do(http.MethodGet, apiPrefix+"overview").Code; status != http.StatusOK {
			return fmt.Errorf("overview gave %d", status)
		}
		return nil
	})
	get[pgstore.Survey](c, "overview", http.StatusOK)
}
