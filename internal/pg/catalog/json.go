package catalog

import (
	json "github.com/go-json-experiment/json/v1"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// SpeedUpJSON has a connection read jsonb, as which a catalog comes, with a decoder
// that behaves as the standard one and takes half the time.
func SpeedUpJSON(conn *pgx.Conn) {
	codec := &pgtype.JSONBCodec{Marshal: json.Marshal, Unmarshal: json.Unmarshal}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "jsonb", OID: pgtype.JSONBOID, Codec: codec})
}
