package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"headwater/pgstore"
)

// A problem is the body of every failure.
type problem struct {
	Error string `json:"error"`
	Code  string `json:"code"`
	Hint  string `json:"hint,omitempty"`
}

// statusCallerLeft keeps abandoned requests, common when searching as one
// types, out of the count of server errors.
const statusCallerLeft = 499

var readFailures = []struct {
	kind   error
	status int
	code   string
}{
	{pgstore.ErrBadArgument, http.StatusBadRequest, "bad_request"},
	{pgstore.ErrForbidden, http.StatusForbidden, "forbidden"},
	{pgstore.ErrNotFound, http.StatusNotFound, "not_found"},
	{pgstore.ErrAmbiguous, http.StatusConflict, "ambiguous"},
	{pgstore.ErrTooManyRows, http.StatusUnprocessableEntity, "too_many_rows"},
	{pgstore.ErrNotMigrated, http.StatusServiceUnavailable, "not_migrated"},
}

// explain words a failed read for the caller. What concerns only the operator,
// such as the database's address, goes to the log.
func (s *server) explain(ctx context.Context, path string, err error) (int, problem) {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return http.StatusGatewayTimeout,
			problem{fmt.Sprintf("the database gave no answer within %s", s.timeout), "timeout",
				"The server's --timeout sets that limit."}
	case ctx.Err() != nil:
		return statusCallerLeft, problem{Error: "the request was cancelled", Code: "cancelled"}
	}
	if read, ok := errors.AsType[*pgstore.ReadError](err); ok {
		for _, failure := range readFailures {
			if errors.Is(read, failure.kind) {
				return failure.status, problem{read.Message, failure.code, read.Hint}
			}
		}
	}
	slog.ErrorContext(ctx, "a request failed", "path", path, "error", err)
	const hint = "The server's log has the cause."
	if errors.Is(err, pgstore.ErrUnreachable) {
		return http.StatusServiceUnavailable, problem{"the lineage database cannot be reached", "unavailable", hint}
	}
	return http.StatusInternalServerError, problem{"the lineage database failed to answer", "internal", hint}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}

func writeStatus(w http.ResponseWriter, ok bool) {
	if !ok {
		http.Error(w, "the lineage database cannot be read", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

func unknownRoute(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusNotFound,
		problem{"there is no route " + r.URL.Path, "no_route", "/api/openapi.json lists the routes."})
}

func onlyGet(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			writeJSON(w, http.StatusMethodNotAllowed, problem{Error: "this route answers only GET", Code: "bad_method"})
			return
		}
		next.ServeHTTP(w, r)
	})
}
