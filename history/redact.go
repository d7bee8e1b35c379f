package history

import (
	"strings"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/history/openlineage"
)

// The decoders keep literals and credentials out of what they give. The functions
// below do the same for what an earlier release stored. Each may be applied twice.

// RedactSQL returns another producer's SQL, of any dialect, without its comments
// and with a question mark for each literal.
func RedactSQL(sql string) string {
	return foreignsql.Redact(sql, "", func(string) bool { return false })
}

// CleanNamespace returns a namespace without the user and the secrets in its address.
func CleanNamespace(namespace string) string { return foreign.WithoutCredentials(namespace) }

// CleanRunPiece returns the payload of a lineage.RunPiece without literals and credentials.
func CleanRunPiece(payload []byte) []byte { return openlineage.CleanPiece(payload) }

// CleanQueryID returns a query ID without the credentials that an OpenLineage declaration's may hold.
func CleanQueryID(id string) string { return openlineage.CleanQueryID(id) }

// CleanGapReason does the same for the reason of a gap that OpenLineage gave.
func CleanGapReason(reason string) string { return openlineage.CleanReason(reason) }

// CleanStageName returns the name of a stage without the login, if it is a URL.
func CleanStageName(name string) string {
	if !strings.Contains(name, "://") {
		return name
	}
	return foreign.WithoutLogin(name)
}
