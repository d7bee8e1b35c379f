package api

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// A question is a request whose parameters are parsed, ready to put to the store.
type question func(context.Context, *pgstore.Reader) (any, error)

// A pending answer needs a connection of its own, so it is awaited once the question's has been given back.
type pending func() (any, error)

// routes maps each path below apiPrefix to its parser. openapi.yaml describes them.
var routes = map[string]func(*server, *parameters) question{
	// These answer as the commands of the same names do.
	"upstream":   func(s *server, p *parameters) question { return s.walk(p, pgstore.Upstream) },
	"downstream": func(s *server, p *parameters) question { return s.walk(p, pgstore.Downstream) },
	"impact":     (*server).impact,
	"path":       (*server).path,
	"uses":       (*server).uses,
	"unused":     (*server).unused,
	"gaps":       (*server).gaps,
	"tagged":     (*server).tagged,
	"search":     (*server).search,
	"status":     (*server).status,

	"object":   (*server).object,
	"trace":    (*server).trace,
	"edge":     (*server).edge,
	"graph":    (*server).graph,
	"renamed":  (*server).renamed,
	"tags":     (*server).tags,
	"overview": (*server).overview,
}

const (
	defaultPageSize = 20
	maxPageSize     = 200
	defaultHops     = 2
	landmarks       = 8
	// maxNames bounds the names, roles or schemas of one request, and maxAccepted its accepted lines.
	maxNames    = 100
	maxAccepted = 1000
)

// asking binds a function of package answer to what it is asked.
func asking[Q, A any](ask func(context.Context, *pgstore.Reader, Q) (A, error), q Q) question {
	return func(ctx context.Context, r *pgstore.Reader) (any, error) { return ask(ctx, r, q) }
}

var objectDomains = []string{"table", "view", "column", "stage"}

// name reads a name, and the parameters that narrow it, which start with prefix.
func (p *parameters) name(parameter, prefix string) answer.Name {
	return answer.Name{Text: p.required(parameter),
		Domain: p.choice(prefix+"domain", objectDomains...), Namespace: p.text(prefix + "namespace")}
}

// names reads from least to most names, which may be those of routines.
func (p *parameters) names(least, most int) []answer.Name {
	texts := p.list("name", most)
	if len(texts) < least {
		p.fail("name is required")
	}
	domain, namespace := p.choice("domain", append(objectDomains, "routine")...), p.text("namespace")
	return answer.Each(texts, func(text string) answer.Name {
		return answer.Name{Text: text, Domain: domain, Namespace: namespace}
	})
}

func (p *parameters) filter() answer.UseFilter {
	return answer.UseFilter{Since: p.moment("since"),
		IgnoreRoles: p.list("ignore_role", maxNames), IgnoreSchemas: p.list("ignore_schema", maxNames)}
}

func (p *parameters) accepted() gate.Acceptances {
	accepted, err := gate.ParseAcceptances(strings.Join(p.list("accept", maxAccepted), "\n"))
	if err != nil {
		p.fail("accept: %v", err)
	}
	return accepted
}

func (p *parameters) policy() gate.Policy {
	return gate.Policy{Accepted: p.accepted(),
		MaxAge: p.duration("max_age", gate.DefaultMaxAge), MinWatch: p.duration("min_watch", gate.DefaultMinWatch)}
}

func (s *server) rowCap(p *parameters) int { return p.number("max_rows", s.maxRows, 1, s.maxRows) }

func (s *server) bounds(p *parameters) answer.Bounds {
	return answer.Bounds{Distance: p.number("distance", pgstore.DefaultDistance, 1, answer.MaxDistance),
		MaxRows: s.rowCap(p), QueryText: p.flag("query_text")}
}

// capped says what to do about an answer that has more rows than it may.
func (s *server) capped(what string, rows int, ask question) question {
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		result, err := ask(ctx, r)
		if errors.Is(err, pgstore.ErrTooManyRows) {
			err = &pgstore.ReadError{Kind: pgstore.ErrTooManyRows, Message: fmt.Sprintf(what, rows),
				Hint: fmt.Sprintf("Ask for a shorter distance, or for one column. This server's --max-rows is %d.", s.maxRows)}
		}
		return result, err
	}
}

const tooManyEdges = "the walk has more than %d edges"

func (s *server) trace(p *parameters) question {
	direction := pgstore.Direction(p.choice("direction", "upstream", "downstream"))
	if direction == "" {
		p.fail("direction is required: upstream or downstream")
	}
	return s.walk(p, direction)
}

func (s *server) walk(p *parameters, direction pgstore.Direction) question {
	q := answer.TraceQuestion{Name: p.name("name", ""), Direction: direction,
		Indirect: p.flag("indirect"), Since: p.moment("since"), Bounds: s.bounds(p)}
	return s.capped(tooManyEdges, q.MaxRows, asking(answer.Trace, q))
}

func (s *server) path(p *parameters) question {
	q := answer.PathQuestion{From: p.name("from", ""), To: p.name("to", "to_"),
		Indirect: p.flag("indirect"), All: p.flag("all"), Bounds: s.bounds(p)}
	return s.capped(tooManyEdges, q.MaxRows, asking(answer.Path, q))
}

func (s *server) impact(p *parameters) question {
	q := answer.ImpactQuestion{Names: p.names(1, maxNames), Filter: p.filter(), Policy: new(p.policy()),
		Bounds: s.bounds(p)}
	q.Policy.Strict = p.flag("strict")
	return s.capped(tooManyEdges+" or uses", q.MaxRows, asking(answer.Impact, q))
}

func (s *server) uses(p *parameters) question {
	q := answer.UsesQuestion{Filter: p.filter(), MaxRows: s.rowCap(p)}
	if names := p.names(1, 1); len(names) > 0 {
		q.Name = names[0]
	}
	return s.capped("it has more than %d uses", q.MaxRows, asking(answer.Uses, q))
}

func (*server) unused(p *parameters) question {
	return asking(answer.FindUnused, answer.UnusedQuestion{Pattern: p.text("pattern"), Filter: p.filter()})
}

func (*server) gaps(p *parameters) question {
	return asking(answer.FindGaps,
		answer.GapsQuestion{Names: p.names(0, maxNames), Filter: p.filter(), Policy: p.policy()})
}

func (s *server) tagged(p *parameters) question {
	q := answer.TaggedQuestion{Tag: p.required("tag"), Pattern: p.text("pattern"),
		Filter: p.filter(), Accepted: p.accepted(), MaxRows: s.rowCap(p)}
	return s.capped("its places have more than %d uses", q.MaxRows, asking(answer.Tagged, q))
}

func (*server) search(p *parameters) question {
	return asking(answer.Search, answer.SearchQuestion{Text: p.required("q"),
		Limit: p.number("limit", defaultPageSize, 1, maxPageSize), Skip: p.number("offset", 0, 0, 1_000_000)})
}

func (s *server) status(*parameters) question {
	return asking(answer.Status, min(answer.DefaultCountBudget, s.timeout/2))
}

func (*server) object(p *parameters) question { return asking(answer.LookUp, p.name("name", "")) }

func (s *server) edge(p *parameters) question {
	end := func(side string) answer.Node {
		return answer.Node{Object: p.required(side), Column: p.text(side + "_column"),
			Namespace: p.text(side + "_namespace")}
	}
	source, target := end("source"), end("target")
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		return answer.EdgeBetween(ctx, r, source, target, s.maxRows)
	}
}

func (s *server) graph(p *parameters) question {
	q := answer.PictureQuestion{
		Name:       p.name("name", ""),
		Upstream:   p.number("upstream", defaultHops, 0, pgstore.DefaultDistance),
		Downstream: p.number("downstream", defaultHops, 0, pgstore.DefaultDistance),
		Indirect:   p.flag("indirect"),
		Expand:     p.list("expand", answer.MaxNodes),
		Unfold:     p.list("unfold", answer.MaxNodes),
		Pin:        p.list("pin", answer.MaxNodes),
		Lit: answer.Node{Column: p.text("column"), Object: p.text("column_object"),
			Namespace: p.text("column_namespace")},
		MaxRows: s.maxRows,
	}
	if q.Lit.Column == "" && q.Lit != (answer.Node{}) {
		p.fail("column_object and column_namespace need column")
	}
	return asking(answer.Draw, q)
}

func (s *server) overview(*parameters) question { return s.surveys.ask }

func (*server) renamed(p *parameters) question {
	name, namespace := p.required("name"), p.text("namespace")
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		matches, err := r.Renamed(ctx, name, namespace)
		return map[string]any{"matches": matches}, err
	}
}

func (*server) tags(*parameters) question {
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		tags, err := r.TagNames(ctx)
		return map[string]any{"tags": answer.Unique(tags)}, err
	}
}
