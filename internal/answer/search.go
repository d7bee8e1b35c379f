package answer

import (
	"context"

	"headwater/pgstore"
)

// Matches are the live objects and columns whose names or descriptions are like a text, best first.
type Matches struct {
	Matches []pgstore.Hit `json:"matches"`
	// NextOffset is nil on the last page.
	NextOffset *int  `json:"next_offset"`
	Notes      Notes `json:"notes"`
}

// A SearchQuestion asks for at most Limit matches, after skipping the first Skip.
type SearchQuestion struct {
	Text        string
	Limit, Skip int
}

// Search answers q.
func Search(ctx context.Context, r *pgstore.Reader, q SearchQuestion) (*Matches, error) {
	text, limit, skip := q.Text, q.Limit, q.Skip
	found, err := r.Search(ctx, text, limit+1, skip)
	if err != nil {
		return nil, err
	}
	m := &Matches{Matches: found[:min(limit, len(found))], Notes: Notes{}}
	switch {
	case len(found) > limit:
		m.NextOffset = new(skip + limit)
		m.Notes.add(Note{Code: More, Case: NextPage, Count: skip + limit})
	case len(found) > 0:
	case skip > 0:
		m.Notes.add(Note{Code: NoMatch, Case: PastEnd, Count: skip})
	default:
		live, err := r.ObjectsWithTail(ctx, "", 1)
		if err != nil {
			return nil, err
		}
		if len(live) == 0 {
			m.Notes.add(Note{Code: NothingRecorded, Case: EmptyTenant})
		} else {
			m.Notes.add(Note{Code: NoMatch, Detail: text})
		}
	}
	return m, nil
}
