package api

import (
	"context"
	"math"

	"headwater/pgstore"
)

const (
	defaultPageSize = 20
	maxPageSize     = 200
	landmarks       = 8
)

// A reference is a name as a caller gave it.
type reference struct{ name, domain, namespace string }

func (p *parameters) reference() reference {
	return reference{p.required("name"), p.choice("domain", "table", "view", "column", "stage"), p.text("namespace")}
}

func (ref reference) resolve(ctx context.Context, r *pgstore.Reader) (pgstore.Match, error) {
	return r.Resolve(ctx, ref.name, ref.domain, ref.namespace)
}

type searchAnswer struct {
	Matches []pgstore.Match `json:"matches"`
	// NextOffset is null on the last page.
	NextOffset *int `json:"next_offset"`
}

func (*server) search(p *parameters) question {
	text := p.required("q")
	limit := p.number("limit", defaultPageSize, 1, maxPageSize)
	offset := p.number("offset", 0, 0, 1_000_000)
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		matches, err := r.Search(ctx, text, limit+1, offset)
		if len(matches) > limit {
			return searchAnswer{matches[:limit], new(offset + limit)}, err
		}
		return searchAnswer{Matches: matches}, err
	}
}

type objectAnswer struct {
	Match   pgstore.Match           `json:"match"`
	Columns []pgstore.OutlineColumn `json:"columns"`
	Gaps    []pgstore.Gap           `json:"gaps"`
}

func (*server) object(p *parameters) question {
	ref := p.reference()
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		match, err := ref.resolve(ctx, r)
		if err != nil {
			return nil, err
		}
		answer := objectAnswer{Match: match, Columns: []pgstore.OutlineColumn{}}
		outlines, err := r.Outlines(ctx, []pgstore.Match{match}, math.MaxInt32)
		if err != nil {
			return nil, err
		}
		if len(outlines) > 0 {
			answer.Columns = outlines[0].Columns
		}
		answer.Gaps, err = r.Gaps(ctx, []pgstore.Match{match})
		return answer, err
	}
}

type edgeAnswer struct {
	Source  pgstore.Match   `json:"source"`
	Target  pgstore.Match   `json:"target"`
	Process pgstore.Process `json:"process"`
	Pairs   []pgstore.Pair  `json:"pairs"`
	// Truncated says that the row cap cut Pairs.
	Truncated bool `json:"truncated"`
}

func (s *server) edge(p *parameters) question {
	source, target := p.endpoint("source"), p.endpoint("target")
	return func(ctx context.Context, r *pgstore.Reader) (_ any, err error) {
		var answer edgeAnswer
		if answer.Source, err = source.resolve(ctx, r); err != nil {
			return nil, err
		}
		if answer.Target, err = target.resolve(ctx, r); err != nil {
			return nil, err
		}
		if answer.Process, err = r.ProcessBetween(ctx, answer.Source, answer.Target); err != nil {
			return nil, err
		}
		answer.Pairs, err = r.Pairs(ctx, answer.Source, answer.Target, s.maxRows+1)
		if answer.Truncated = len(answer.Pairs) > s.maxRows; answer.Truncated {
			answer.Pairs = answer.Pairs[:s.maxRows]
		}
		return answer, err
	}
}

// endpoint reads an object's name, and the bare name of one of its columns.
func (p *parameters) endpoint(side string) reference {
	return referenceTo(pgstore.Match{Object: p.required(side), Column: p.text(side + "_column"), Namespace: p.text(side + "_namespace")})
}

// referenceTo states the domain, since a.b.c may be both a table and a column.
func referenceTo(m pgstore.Match) reference {
	domain := "TABLE"
	switch {
	case m.Column != "":
		domain = "COLUMN"
	case len(m.Object) > 0 && m.Object[0] == '@':
		domain = "STAGE"
	}
	return reference{m.Name(), domain, m.Namespace}
}

func (*server) overview(*parameters) question {
	return func(ctx context.Context, r *pgstore.Reader) (any, error) { return r.Survey(ctx, landmarks) }
}
