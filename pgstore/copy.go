package pgstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// copyRows are new rows of one table in COPY's binary format. pgx can write that
// too, but by reflection, at more cost than the server has in storing the rows.
type copyRows struct{ data []byte }

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	// postgresEpoch is the year 2000 in Unix microseconds.
	postgresEpoch = 946_684_800_000_000
)

// copyInto adds the rows of each item to a table, which is given with its columns.
func copyInto[T any](ctx context.Context, tx pgx.Tx, table string, items []T, write func(T, *copyRows)) error {
	if len(items) == 0 {
		return nil
	}
	stream := &copyStream[T]{items: items, write: write, rows: copyRows{[]byte(copyHeader)}}
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, stream, `COPY `+table+` FROM STDIN BINARY`); err != nil {
		return fmt.Errorf("add rows: %w", err)
	}
	return nil
}

// A copyStream makes rows as they are read, and so while the server stores those before.
type copyStream[T any] struct {
	items []T
	write func(T, *copyRows)
	rows  copyRows
	// sent is how much of rows has been read.
	sent int
}

func (s *copyStream[T]) Read(p []byte) (int, error) {
	for len(s.items) > 0 && len(s.rows.data)-s.sent < len(p) {
		if s.sent > 0 {
			s.rows.data, s.sent = append(s.rows.data[:0], s.rows.data[s.sent:]...), 0
		}
		s.write(s.items[0], &s.rows)
		if s.items = s.items[1:]; len(s.items) == 0 {
			s.rows.data = append(s.rows.data, copyTrailer...)
		}
	}
	if s.sent == len(s.rows.data) {
		return 0, io.EOF
	}
	n := copy(p, s.rows.data[s.sent:])
	s.sent += n
	return n, nil
}

func (c *copyRows) begin(columns int) *copyRows {
	c.data = binary.BigEndian.AppendUint16(c.data, uint16(columns))
	return c
}

func (c *copyRows) word(n int) *copyRows {
	c.data = binary.BigEndian.AppendUint32(c.data, uint32(n))
	return c
}

func (c *copyRows) null() *copyRows { return c.word(-1) }

func (c *copyRows) bytes(b []byte) *copyRows {
	c.data = append(c.word(len(b)).data, b...)
	return c
}

// text serves for bytea too.
func (c *copyRows) text(s string) *copyRows {
	c.data = append(c.word(len(s)).data, s...)
	return c
}

func (c *copyRows) textOrNull(s string) *copyRows {
	if s == "" {
		return c.null()
	}
	return c.text(s)
}

func (c *copyRows) key(k key) *copyRows { return c.bytes(k[:]) }

func (c *copyRows) keyOrNull(k key) *copyRows {
	if k == (key{}) {
		return c.null()
	}
	return c.key(k)
}

func (c *copyRows) flag(b bool) *copyRows {
	c.data = fields(c.word(1).data).flag(b)
	return c
}

func (c *copyRows) smallint(n int16) *copyRows {
	c.data = binary.BigEndian.AppendUint16(c.word(2).data, uint16(n))
	return c
}

func (c *copyRows) integer(n int) *copyRows { return c.word(4).word(n) }

func (c *copyRows) bigint(n int64) *copyRows {
	c.data = binary.BigEndian.AppendUint64(c.word(8).data, uint64(n))
	return c
}

func (c *copyRows) time(t time.Time) *copyRows { return c.bigint(t.UnixMicro() - postgresEpoch) }

func (c *copyRows) interval(d time.Duration) *copyRows {
	const days, months = 0, 0
	c.data = binary.BigEndian.AppendUint64(c.word(16).data, uint64(d.Microseconds()))
	return c.word(days).word(months)
}

func (c *copyRows) jsonb(text []byte) *copyRows {
	const version = 1
	c.data = append(append(c.word(len(text)+1).data, version), text...)
	return c
}

func (c *copyRows) jsonbOrNull(text []byte) *copyRows {
	if text == nil {
		return c.null()
	}
	return c.jsonb(text)
}

func (c *copyRows) smallintOrNull(n int16) *copyRows {
	if n == 0 {
		return c.null()
	}
	return c.smallint(n)
}

// array writes n elements of one type, each through element.
func (c *copyRows) array(elementType, n int, element func(i int)) *copyRows {
	start := len(c.data)
	const dimensions, hasNulls, lowerBound = 1, 1, 1
	c.word(0).word(dimensions).word(hasNulls).word(elementType).word(n).word(lowerBound)
	for i := range n {
		element(i)
	}
	binary.BigEndian.PutUint32(c.data[start:], uint32(len(c.data)-start-4))
	return c
}

func (c *copyRows) texts(texts []string) *copyRows {
	return c.array(pgtype.TextOID, len(texts), func(i int) { c.text(texts[i]) })
}

// nullableTexts stores "" as null.
func (c *copyRows) nullableTexts(texts []string) *copyRows {
	return c.array(pgtype.TextOID, len(texts), func(i int) { c.textOrNull(texts[i]) })
}

// textsOrNull is nullableTexts, but stores an array of nothing but nulls as null.
func (c *copyRows) textsOrNull(texts []string) *copyRows {
	if !slices.ContainsFunc(texts, func(s string) bool { return s != "" }) {
		return c.null()
	}
	return c.nullableTexts(texts)
}

func (c *copyRows) smallintsOrNull(values []int16) *copyRows {
	if len(values) == 0 {
		return c.null()
	}
	return c.array(pgtype.Int2OID, len(values), func(i int) { c.smallint(values[i]) })
}
