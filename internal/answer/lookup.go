package answer

import (
	"context"
	"math"
	"strings"

	"headwater/pgstore"
)

// An Object is what a name means, with the columns and gaps of its object.
type Object struct {
	Match       pgstore.Match           `json:"match"`
	Columns     []pgstore.OutlineColumn `json:"columns"`
	Gaps        []pgstore.Gap           `json:"gaps"`
	Description string                  `json:"description"`
	Owner       string                  `json:"owner"`
	// Tags are those of the object and of its columns.
	Tags []pgstore.Tag `json:"tags"`
}

// LookUp returns the Object of a name. A dropped one has no columns.
func LookUp(ctx context.Context, r *pgstore.Reader, name Name) (*Object, error) {
	match, err := name.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	object := &Object{Match: match, Columns: []pgstore.OutlineColumn{}}
	outlines, err := r.Outlines(ctx, []pgstore.Match{match}, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	if len(outlines) > 0 {
		object.Columns = outlines[0].Columns
		object.Description, object.Owner = outlines[0].Description, outlines[0].Owner
	}
	if object.Tags, err = r.TagsOf(ctx, []pgstore.Match{match}); err != nil {
		return nil, err
	}
	object.Gaps, err = r.Gaps(ctx, []pgstore.Match{match})
	return object, err
}

// An Edge is the newest statement that linked two nodes, and all pairs between their objects.
type Edge struct {
	Source  pgstore.Match   `json:"source"`
	Target  pgstore.Match   `json:"target"`
	Process pgstore.Process `json:"process"`
	Pairs   []pgstore.Pair  `json:"pairs"`
	// Truncated says that there are more pairs than were asked for.
	Truncated bool `json:"truncated"`
}

// EdgeBetween returns the Edge from source to target, with at most maxPairs pairs.
func EdgeBetween(ctx context.Context, r *pgstore.Reader, source, target Node, maxPairs int) (e *Edge, err error) {
	e = &Edge{}
	if e.Source, err = source.name().resolve(ctx, r); err != nil {
		return nil, err
	}
	if e.Target, err = target.name().resolve(ctx, r); err != nil {
		return nil, err
	}
	if e.Process, err = r.ProcessBetween(ctx, e.Source, e.Target); err != nil {
		return nil, err
	}
	pairs, err := r.Pairs(ctx, e.Source, e.Target, maxPairs+1)
	e.Pairs, e.Truncated = pairs[:min(maxPairs, len(pairs))], len(pairs) > maxPairs
	return e, err
}

// name states the domain, since a.b.c may be both a table and a column.
func (n Node) name() Name {
	domain := "TABLE"
	switch {
	case n.Column != "":
		domain = "COLUMN"
	case strings.HasPrefix(n.Object, "@"):
		domain = "STAGE"
	}
	return Name{Text: n.match().Name(), Domain: domain, Namespace: n.Namespace}
}
