package serverlog

import (
	"context"
	"fmt"
	"time"
)

const (
	// ChunkBytes is how much is read at a time, unless one line is longer.
	ChunkBytes = 4 << 20
	// MaxRecordBytes bounds one line. A longer one is skipped, and reported as missed.
	MaxRecordBytes = 64 << 20
)

// A File is one file of the log, as the server lists it.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
	// Open says that the server writes to it now.
	Open bool
}

// A Chunk is a run of whole lines.
type Chunk struct {
	// Lines leaves out what capture may not see. The next Read that returns lines may write over them.
	Lines []byte
	// End is the offset after the last whole line, visible or not, and Last is that line.
	End  int64
	Last Mark
	// Read is how many bytes the server looked at.
	Read int64
}

// A Mark is a line's offset and timestamp.
type Mark struct {
	Offset int64
	Stamp  string
}

// A Folder is the server's log directory.
type Folder interface {
	Files(ctx context.Context) ([]File, error)
	Read(ctx context.Context, name string, offset, length int64) (Chunk, error)
	// Stamp returns the timestamp of the line that starts at offset, or "".
	Stamp(ctx context.Context, name string, offset int64) (string, error)
}

// A Cursor is a position in the log. The server may reuse a file's name, by
// emptying the file or by adding to it, so each file has its own offset, and
// files are read in the order of their next lines' timestamps.
type Cursor struct {
	// NotBefore is the time before which records do not count.
	NotBefore time.Time
	Files     map[string]*Progress
	// Reading is the file that was last read, and Last the last line read there.
	Reading string
	Last    Mark
}

// Progress says how far one file has been read.
type Progress struct {
	File
	// Head is the first line's timestamp, which tells two files of one name apart.
	Head   string
	Offset int64
	// Torn is a size at which the file was seen to end in half a line.
	Torn int64 `json:",omitempty"`
}

func (p *Progress) unread() bool { return p.Offset < p.Size && p.Size != p.Torn }

// NewCursor returns the position before the first record at or after a time.
func NewCursor(notBefore time.Time) *Cursor {
	return &Cursor{NotBefore: notBefore.Truncate(time.Millisecond), Files: map[string]*Progress{}}
}

// Intact reports whether the last line read is still where it was.
func (c *Cursor) Intact(ctx context.Context, folder Folder) (bool, error) {
	if c.Last.Stamp == "" {
		return true, nil
	}
	stamp, err := folder.Stamp(ctx, c.Reading, c.Last.Offset)
	return stamp == c.Last.Stamp, err
}

// Sizes returns how many bytes are still to be read, and how many there are in all.
func (c *Cursor) Sizes() (unread, total int64) {
	for _, p := range c.Files {
		total += p.Size
		if p.unread() {
			unread += p.Size - p.Offset
		}
	}
	return unread, total
}

// Next moves past the next chunk, whose Read is zero at the end of the log. It
// tells missed of log that went before it was read.
func (c *Cursor) Next(ctx context.Context, folder Folder, zone *Zone, missed func(why string)) (Chunk, error) {
	if err := c.refresh(ctx, folder, missed); err != nil {
		return Chunk{}, err
	}
	for {
		next, err := c.earliest(ctx, folder, zone)
		if next == nil || err != nil {
			return Chunk{}, err
		}
		// A listing is not atomic: the old file may have grown just before the new one began.
		if old := c.Files[c.Reading]; old != nil && old != next && !old.unread() {
			if chunk, err := c.read(ctx, folder, zone, old, missed); chunk.Read > 0 || err != nil {
				return chunk, err
			}
		}
		if chunk, err := c.read(ctx, folder, zone, next, missed); chunk.Read > 0 || err != nil {
			return chunk, err
		}
		next.Torn = next.Size
	}
}

func (c *Cursor) refresh(ctx context.Context, folder Folder, missed func(string)) error {
	listed, err := folder.Files(ctx)
	if err != nil {
		return err
	}
	files := make(map[string]*Progress, len(listed))
	for _, file := range listed {
		p := &Progress{File: file}
		old := c.Files[file.Name]
		if old != nil && old.Size == file.Size && old.Modified.Equal(file.Modified) {
			p.Head = old.Head
		} else if p.Head, err = folder.Stamp(ctx, file.Name, 0); err != nil {
			return err
		}
		switch {
		case old != nil && old.Offset <= file.Size && (old.Head == p.Head || old.Head == ""):
			p.Offset, p.Torn = old.Offset, old.Torn
			delete(c.Files, file.Name)
		case file.Modified.Before(c.NotBefore.Add(-2*time.Second)) && !file.Open:
			p.Offset = file.Size
		}
		files[file.Name] = p
	}
	for name, gone := range c.Files {
		if gone.Open || gone.unread() {
			missed(fmt.Sprintf("%s was removed or overwritten after %d bytes of it had been read", name, gone.Offset))
		}
		if name == c.Reading {
			c.Reading, c.Last = "", Mark{}
		}
	}
	c.Files = files
	return nil
}

func (c *Cursor) read(ctx context.Context, folder Folder, zone *Zone, p *Progress, missed func(string)) (Chunk, error) {
	for length := int64(ChunkBytes); ; length *= 4 {
		chunk, err := folder.Read(ctx, p.Name, p.Offset, length)
		switch {
		case err != nil:
			return Chunk{}, err
		case chunk.End > p.Offset:
			if chunk, err = c.shorten(ctx, folder, zone, p, chunk); err != nil {
				return Chunk{}, err
			}
			chunk.Read = chunk.End - p.Offset
		case chunk.Read < length:
			return Chunk{}, nil
		case length < MaxRecordBytes:
			continue
		default:
			missed(fmt.Sprintf("a record at byte %d of %s is longer than %d MiB", p.Offset, p.Name, MaxRecordBytes>>20))
		}
		p.Offset += chunk.Read
		p.Size = max(p.Size, p.Offset)
		c.Reading, c.Last = p.Name, chunk.Last
		return chunk, nil
	}
}
