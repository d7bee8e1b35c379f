package api

import (
	"context"
	"sync"
	"time"

	"headwater/pgstore"
)

// A survey reads every edge of its tenant, and the home page asks for one at each visit.
// So the last is given again while the database has not changed. A slow one is also given
// again for a while after that, which keeps surveys to a twentieth of one connection's time.
const (
	slowSurvey      = 250 * time.Millisecond
	surveyRestRatio = 20
	// Some gaps end by age alone, so no survey is kept longer than this.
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
	age := now.Sub(l.began)
	return age < maxSurveyAge && (state == l.state || l.took >= slowSurvey && age < surveyRestRatio*l.took)
}

// surveys holds the last survey of each tenant. The server's tokens bound their number.
type surveys struct{ byTenant sync.Map }

func (s *surveys) read(ctx context.Context, r *pgstore.Reader) (any, error) {
	began := time.Now()
	tenant, state, err := r.State(ctx)
	if err != nil {
		return nil, err
	}
	if last, ok := s.byTenant.Load(tenant); ok && last.(*lastSurvey).serves(state, began) {
		return last.(*lastSurvey).Survey, nil
	}
	survey, err := r.Survey(ctx, landmarks)
	if err != nil {
		return nil, err
	}
	s.byTenant.Store(tenant, &lastSurvey{Survey: survey, state: state, began: began, took: time.Since(began)})
	return survey, nil
}
