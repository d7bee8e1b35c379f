package api

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"headwater/pgstore"
)

// A survey reads every edge of its tenant, and the home page asks for one at each visit.
// So the last is given again while the database has not changed. A slow one is given again
// after that too, and is renewed while nobody waits, in a twentieth of one connection's time.
const (
	slowSurvey      = 250 * time.Millisecond
	surveyRestRatio = 20
	// Some gaps end by age alone, so no survey is given later than this after its start.
	maxSurveyAge = 10 * time.Minute
)

type lastSurvey struct {
	pgstore.Survey
	// state is that of the database when the survey began.
	state string
	began time.Time
	took  time.Duration
}

func (l *lastSurvey) serves(state string, now time.Time) bool {
	return now.Sub(l.began) < maxSurveyAge && (state == l.state || l.took >= slowSurvey)
}

func (l *lastSurvey) isDue(state string, now time.Time) bool {
	return state != l.state && now.Sub(l.began) >= min(surveyRestRatio*l.took, maxSurveyAge/2)
}

// A surveyor runs at most one survey for each tenant, and keeps the last. The server's
// tokens bound the number of tenants.
type surveyor struct {
	store *pgstore.Store
	// life ends the surveys that are running, and closing the store waits for them.
	life     context.Context
	running  singleflight.Group
	byTenant sync.Map
}

func (s *surveyor) ask(ctx context.Context, r *pgstore.Reader) (any, error) {
	tenant, state, err := r.State(ctx)
	if err != nil {
		return nil, err
	}
	if kept, ok := s.byTenant.Load(tenant); ok {
		if last, now := kept.(*lastSurvey), time.Now(); last.serves(state, now) {
			if last.isDue(state, now) {
				s.start(tenant) // Should it fail, a caller hears of that once the last is too old.
			}
			return last.Survey, nil
		}
	}
	return pending(func() (any, error) {
		select {
		case result := <-s.start(tenant):
			return result.Val, result.Err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}), nil
}

// start joins the tenant's running survey, or begins one. It outlasts the request, so that
// a store which is too large for the server's timeout is still counted.
func (s *surveyor) start(tenant string) <-chan singleflight.Result {
	return s.running.DoChan(tenant, func() (any, error) {
		ctx, cancel := context.WithTimeout(s.life, maxSurveyAge)
		defer cancel()
		last := &lastSurvey{began: time.Now()}
		err := s.store.Read(ctx, tenant, func(r *pgstore.Reader) (err error) {
			if err = r.AvoidJIT(ctx); err == nil {
				_, last.state, err = r.State(ctx)
			}
			if err == nil {
				last.Survey, err = r.Survey(ctx, landmarks)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		last.took = time.Since(last.began)
		s.byTenant.Store(tenant, last)
		return last.Survey, nil
	})
}
