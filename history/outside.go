package history

import (
	"path"
	"strings"

	"headwater/history/databend"
	"headwater/history/internal/wire"
	"headwater/history/openlineage"
	"headwater/history/trino"
	"headwater/lineage"
)

// AssembleRun turns the pieces of an OpenLineage run into its statements. It is
// the function for lineage.Batch.AssembleRun.
func AssembleRun(pieces []lineage.RunPiece) []lineage.Statement {
	return openlineage.AssembleRun(pieces)
}

// A shape is one way in which an outside format's record can look.
type shape int

const (
	unknownShape shape = iota
	openLineageEvent
	databendRecord
	databendJSONLine
	databendTextLine
	trinoEvent
	standInRecord
)

// decodeOutside decodes a record that is not plainly a native event, if its
// shape is that of an outside format.
func decodeOutside(payload []byte, options Options) (record Record, recognised bool, err error) {
	tenant, err := options.tenantOf("")
	if err != nil {
		return Record{}, false, err
	}
	forDatabend := databend.Options{Tenant: tenant, Namespace: options.namespaceOf("")}
	record.Format = Databend
	switch shapeOf(payload) {
	case openLineageEvent:
		record.Format = OpenLineage
		record.Statements, record.RunPiece, err = openlineage.Decode(payload,
			openlineage.Options{Tenant: tenant, NamespaceAliases: options.NamespaceAliases, TableSymlinks: options.TableSymlinks})
	case databendRecord:
		record.Statements, err = databend.Decode(payload, forDatabend)
	case databendJSONLine:
		record.Statements, err = databend.DecodeJSONLine(payload, forDatabend)
	case databendTextLine:
		record.Statements, err = databend.DecodeTextLine(payload, forDatabend)
	case trinoEvent:
		record.Format = Trino
		record.Statements, err = trino.Decode(payload, options.forTrino(tenant))
	case standInRecord:
		return Record{Format: Native}, true, readStandIn(payload).rejection()
	default:
		return Record{}, false, nil
	}
	return record, true, err
}

func (o Options) forTrino(tenant string) trino.Options {
	catalogs := make(map[string]trino.Database, len(o.TrinoCatalogs))
	for catalog, address := range o.TrinoCatalogs {
		namespace, database := path.Split(address)
		namespace = openlineage.Namespace(strings.TrimSuffix(namespace, "/"), o.NamespaceAliases)
		catalogs[strings.ToLower(catalog)] = trino.Database{Namespace: namespace, Name: database}
	}
	return trino.Options{Tenant: tenant, Namespace: o.namespaceOf(""), Catalogs: catalogs}
}

// shapeOf reads names at the top level until one gives the format away. So a
// record that is cut short or lacks a field is still judged by its own decoder.
func shapeOf(payload []byte) shape {
	d := wire.NewDecoder(payload)
	defer d.Release()
	if d.Peek() != '{' {
		if databend.IsTextLine(payload) {
			return databendTextLine
		}
		return unknownShape
	}
	likely := unknownShape
	var hasLevel, hasMessage, hasMetadata, hasCreateTime bool
	for more := d.Open('{', "an object"); more; more = d.More('}') {
		switch string(d.Key()) {
		case "eventTime", "eventType", "schemaURL":
			return openLineageEvent
		case "lineage_kind", "column_lineage_hash", "source_lineage_key":
			return databendRecord
		case "eventPayload", "ioMetadata", "stageId": // the last is in the event of a split
			return trinoEvent
		case "headwater_refused_bytes":
			return standInRecord
		case "metadata":
			hasMetadata = true
		case "createTime":
			hasCreateTime = true
		case "plan", "substrait", "catalog", "heartbeat":
			return unknownShape
		case "run", "job", "dataset":
			likely = openLineageEvent
		case "operation":
			likely = databendRecord
		case "level", "log_level", "target":
			hasLevel = true
		case "message", "fields":
			hasMessage = true
		}
		d.Span()
	}
	if hasMetadata && hasCreateTime {
		return trinoEvent
	}
	if hasLevel && hasMessage {
		return databendJSONLine
	}
	return likely
}
