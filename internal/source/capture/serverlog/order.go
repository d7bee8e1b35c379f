package serverlog

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// endedBefore reports whether the file was complete at a time. Modified counts whole seconds.
func (f File) endedBefore(t time.Time) bool { return !f.Open && !t.Before(f.Modified.Add(time.Second)) }

// earliest returns the file to read next, or nil.
func (c *Cursor) earliest(ctx context.Context, folder Folder, zone *Zone) (*Progress, error) {
	var unread []*Progress
	for _, p := range c.Files {
		if p.unread() {
			unread = append(unread, p)
		}
	}
	if len(unread) == 0 {
		return nil, nil
	} else if len(unread) == 1 {
		return unread[0], nil
	}
	next := map[*Progress]time.Time{}
	for _, p := range unread {
		stamp := p.Head
		if p.Offset > 0 {
			var err error
			if stamp, err = folder.Stamp(ctx, p.Name, p.Offset); err != nil {
				return nil, err
			}
		}
		next[p], _ = zone.Parse(stamp) // the rest of a line that was begun has none, and comes first
	}
	first := slices.MinFunc(unread, func(a, b *Progress) int {
		return cmp.Or(next[a].Compare(next[b]), cmp.Compare(a.Name, b.Name))
	})
	// Timestamps overlap a little at a rotation, so they alone must not end a file early.
	if reading := c.Files[c.Reading]; slices.Contains(unread, reading) && !first.endedBefore(next[reading]) {
		return reading, nil
	}
	return first, nil
}

// shorten cuts a chunk where the server left its file, if it wrote another
// that is still unread before it came back.
func (c *Cursor) shorten(ctx context.Context, folder Folder, zone *Zone, p *Progress, chunk Chunk) (Chunk, error) {
	overtakes := func(chunk Chunk) bool {
		end, _ := zone.Parse(chunk.Last.Stamp)
		for _, other := range c.Files {
			if other != p && other.unread() && other.endedBefore(end) {
				return true
			}
		}
		return false
	}
	for tooShort, tooLong := int64(0), chunk.End-p.Offset; overtakes(chunk) && tooLong-tooShort > 1; {
		length := (tooShort + tooLong) / 2
		shorter, err := folder.Read(ctx, p.Name, p.Offset, length)
		switch {
		case err != nil:
			return Chunk{}, err
		case shorter.End == p.Offset:
			tooShort = length
		default:
			chunk, tooLong = shorter, length
		}
	}
	return chunk, nil
}
