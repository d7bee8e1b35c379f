package intake_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/platform/httpguard"
	"headwater/internal/source/intake"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pipeline"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	one, batch, events = "/api/v1/lineage", "/api/v1/lineage/batch", "/api/v1/events"

	run     = `{"eventType":"START","eventTime":"2026-09-01T08:00:00Z","run":{"runId":"r1"},"job":{"namespace":"n","name":"j"}}`
	badRun  = `{"eventTime":"noon","run":{"runId":"r2"}}`
	native  = `{"version":1,"query_id":"q","event_time":"2026-09-01T08:00:00Z"}`
	badTime = `"reason":"/eventTime: expected a time`
)

type server struct {
	t          *testing.T
	url, topic string
	brokers    []string
}

func start(t *testing.T, options intake.Options) *server {
	s := &server{t: t, brokers: testenv.Brokers(t), topic: testenv.Topic(t, 1)}
	s.listen(options)
	return s
}

func (s *server) listen(options intake.Options) {
	producer, err := pipeline.NewProducer(pipeline.Kafka{Brokers: s.brokers}, s.topic)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(producer.Close)
	if options.Guard.Listen == "" {
		options.Guard.Listen = "127.0.0.1:0"
	}
	listening := httptest.NewServer(intake.Handler(producer, options))
	s.t.Cleanup(listening.Close)
	s.url = listening.URL
}

// post fails unless the answer has the status and holds the text. Headers come in pairs.
func (s *server) post(path, body string, status int, text string, headers ...string) {
	s.t.Helper()
	request, _ := http.NewRequest(http.MethodPost, s.url+path, strings.NewReader(body))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Error(err)
		return
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(answer), text) {
		s.t.Errorf("%s %.60q: got %d %s, want %d and %q", path, body, response.StatusCode, answer, status, text)
	}
}

// wantInKafka does not wait for records to arrive: an answer promises that they have.
func (s *server) wantInKafka(want ...string) {
	s.t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.brokers...), kgo.ConsumeTopics(s.topic))
	if err != nil {
		s.t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(s.t.Context(), testenv.Patience)
	defer cancel()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, s.topic)
	if end := ends[s.topic][0].Offset; err != nil || end != int64(len(want)) {
		s.t.Fatalf("Kafka has %d records, want %d (%v)", end, len(want), err)
	}
	var got []string
	for len(got) < len(want) && ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) { got = append(got, string(r.Value)) })
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("Kafka has %.200q, want %.200q", got, want)
	}
}

func zipped(text string) string {
	var buffer bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return buffer.String()
}

func padded(size int) string { return `{"pad":"` + strings.Repeat("x", size) + `",` + run[1:] }

func TestEventsReachKafkaAsTheyAre(t *testing.T) {
	s := start(t, intake.Options{})
	pretty := strings.ReplaceAll(run, ",", ",\n  ")
	s.post(one, "\uFEFF"+pretty+"\n", 200, `"successful":1`)
	s.post(one, zipped(padded(300<<10)), 200, `"success"`, "Content-Encoding", "gzip")
	s.post(batch, zipped(" [ "+run+" ,\n"+pretty+"]"), 204, "", "Content-Encoding", "gzip")
	s.post(batch, "[]", 204, "")
	s.post(events, native+"\r\n\r\n"+native+"\n["+native+"]", 200, `"successful":3`)
	s.wantInKafka(pretty, padded(300<<10), run, pretty, native, native, native)
}

func TestAnInvalidEventFailsAloneAndIsKept(t *testing.T) {
	s := start(t, intake.Options{})
	s.post(one, badRun, 400, `{"error":"/eventTime: `)
	s.post(batch, "["+run+","+badRun+"]", 200, `"summary":{"received":2,"successful":1,"failed":1},"failed_events":[{"index":1,`+badTime)
	s.post(events, `{"version":2,"query_id":"q"}`+native, 400, `"index":0,"reason":"/version: `)
	s.wantInKafka(badRun, run, badRun, `{"version":2,"query_id":"q"}`, native)
}

func TestABadRequestPublishesNothing(t *testing.T) {
	s := start(t, intake.Options{})
	s.post(one, " ", 400, "the body is empty")
	s.post(one, "["+run+"]", 400, "/api/v1/lineage/batch")
	s.post(one, run+run, 400, "expected one event")
	s.post(batch, run, 400, "expected a JSON array")
	s.post(batch, "["+run, 400, "not valid JSON")
	s.post(batch, "["+run+"]]", 400, "not valid JSON")
	s.post(events, native+"\n"+native+"\n{oops}", 400, "line 3 is not valid JSON")
	s.post(events, strings.Repeat("{}", 10_001), 413, "at most 10000 events")
	s.post(one, "PK\x03\x04", 400, "a zip archive")
	s.post(one, zipped(run)[:40], 400, "cannot read the body", "Content-Encoding", "gzip")
	s.post(one, run, 415, "use gzip", "Content-Encoding", "br")
	s.post(events, zipped(strings.Repeat(" ", 33<<20)), 413, "larger than 32 MiB", "Content-Encoding", "gzip")
	s.wantInKafka()
}

func TestAnEventThatIsTooLargeLeavesAStandIn(t *testing.T) {
	s := start(t, intake.Options{})
	huge := padded(lineage.MaxRecordBytes)
	s.post(one, zipped(huge), 413, "the limit is 16777216", "Content-Encoding", "gzip")
	s.wantInKafka(fmt.Sprintf(`{"headwater_refused_bytes":%d}`, len(huge)))
}

func TestOffLoopbackATokenIsNeeded(t *testing.T) {
	s := start(t, intake.Options{Guard: httpguard.Options{Listen: ":8080"}})
	for _, path := range []string{one, batch, events} {
		s.post(path, run, 403, "HEADWATER_TOKEN")
	}
	s.listen(intake.Options{Guard: httpguard.Options{Listen: ":8080", Token: "secret"}})
	s.post(one, run, 401, "Bearer")
	s.post(one, run, 401, "Bearer", "Authorization", "Bearer guess")
	s.post(one, run, 200, "", "Authorization", "Bearer secret")
	s.wantInKafka(run)
}

func TestMoreRequestsThanTurnsAllSucceed(t *testing.T) {
	s := start(t, intake.Options{})
	var senders sync.WaitGroup
	for range 200 {
		senders.Go(func() { s.post(one, run, 200, "") })
	}
	senders.Wait()
	s.wantInKafka(slices.Repeat([]string{run}, 200)...)
}

func TestNoSuccessWithoutKafka(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	s := &server{t: t, brokers: []string{silent.Addr().String()}, topic: "events"}
	s.listen(intake.Options{Timeout: 200 * time.Millisecond})
	s.post(one, run, 503, "safe to send them again")
}

func TestAStalledSenderIsCutOff(t *testing.T) {
	s := start(t, intake.Options{Timeout: 100 * time.Millisecond})
	connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(testenv.Patience))
	fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{", one)
	if answer, _ := io.ReadAll(connection); !bytes.HasPrefix(answer, []byte("HTTP/1.1 408")) {
		t.Errorf("got %q", answer)
	}
}

func TestStalledSendersStarveNobody(t *testing.T) {
	s := start(t, intake.Options{Timeout: time.Hour})
	for i := range 300 {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		sent := "{"
		if i%30 == 0 {
			sent = padded(400 << 10)
		}
		// The server asks for the body once its handler reads it.
		fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\n"+
			"Expect: 100-continue\r\nContent-Length: 9000000\r\n\r\n", one)
		_ = connection.SetDeadline(time.Now().Add(testenv.Patience))
		if _, err := connection.Read(make([]byte, 1)); err != nil {
			t.Fatalf("request %d waits behind the stalled ones: %v", i, err)
		}
		_, _ = io.WriteString(connection, sent)
	}
	s.post(one, run, 200, "")
	s.post(one, padded(400<<10), 200, "")
	s.wantInKafka(run, padded(400<<10))
}

func TestMoreLargeBodiesThanMemoryHoldsAllSucceed(t *testing.T) {
	s := start(t, intake.Options{})
	body := run + strings.Repeat(" ", 24<<20)
	var senders sync.WaitGroup
	for range 4 {
		senders.Go(func() { s.post(one, body, 200, "") })
	}
	senders.Wait()
	s.wantInKafka(slices.Repeat([]string{run}, 4)...)
}
