package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"

	"headwater/internal/platform/httpguard"
	"headwater/internal/platform/local"
	"headwater/internal/source/intake"
	"headwater/internal/testing/workload"
	"headwater/pipeline"
)

// senders is how many clients post events at once, to either side.
const senders = 8

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}, Timeout: 5 * time.Minute}

func call(method, url string, body []byte) ([]byte, error) {
	request := must(http.NewRequest(method, url, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return answer, errors.Join(err, response.Body.Close())
}

// post repeats a failed request, as stock clients do. Marquez fails one of two
// that create the same dataset at once.
func post(base string, events [][]byte) {
	const retries = 5
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			for i := sender; i < len(events); i += senders {
				check(backoff.Retry(func() error {
					_, err := call(http.MethodPost, base+"/api/v1/lineage", events[i])
					return err
				}, backoff.WithMaxRetries(&backoff.ZeroBackOff{}, retries)))
			}
		})
	}
	group.Wait()
}

// openLineage returns one completed run for each statement of the graph.
func (g layers) openLineage() (events [][]byte) {
	type object = map[string]any
	const producer, schema = "https://example.com/bench", "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"
	var fields []object
	for _, column := range usualColumns {
		fields = append(fields, object{"name": column.Name, "type": "integer"})
	}
	dataset := func(name string, facets object) object {
		facets["schema"] = object{"_producer": producer, "_schemaURL": schema, "fields": fields}
		return object{"namespace": "graph", "name": name, "facets": facets}
	}
	for n, s := range g.statements() {
		target, inputs, mapping := s.Lineage.Targets[0], []object{}, object{}
		for _, source := range target.Sources {
			inputs = append(inputs, dataset(source.Relation.QualifiedName(), object{}))
			for _, pair := range source.Columns {
				mapping[pair.Target] = object{"inputFields": []object{{"namespace": "graph", "name": source.Relation.QualifiedName(), "field": pair.Source}}}
			}
		}
		facets := object{"columnLineage": object{"_producer": producer, "_schemaURL": schema, "fields": mapping}}
		events = append(events, must(json.Marshal(object{
			"eventType": "COMPLETE", "eventTime": s.Time, "producer": producer, "schemaURL": schema,
			"run": object{"runId": fmt.Sprintf("00000000-0000-4000-8000-%012d", g.first+n)}, "job": object{"namespace": "graph", "name": s.QueryID},
			"inputs": inputs, "outputs": []object{dataset(target.Relation.QualifiedName(), facets)},
		})))
	}
	return events
}

func (r *rig) startMarquez(d *database) (base string, process *local.Process) {
	source, port := must(url.Parse(d.url)), must(local.FreePort(0))
	password, _ := source.User.Password()
	cmd := exec.Command(*marquez)
	cmd.Env = append(os.Environ(), fmt.Sprint("MARQUEZ_PORT=", port), "MARQUEZ_JDBC_URL=jdbc:postgresql://"+source.Host+source.Path,
		"MARQUEZ_DB_USER="+source.User.Username(), "MARQUEZ_DB_PASSWORD="+password)
	base, process = "http://"+local.Address(port), must(local.StartProcess(cmd, syscall.SIGTERM))
	for deadline := time.After(3 * time.Minute); ; {
		_, err := call(http.MethodGet, base+"/api/v1/namespaces", nil)
		if err == nil {
			return base, process
		}
		select {
		case <-process.Done():
			check(fmt.Errorf("marquez ended: %w", process.Wait()))
		case <-deadline:
			check(err)
		case <-time.After(time.Second):
		}
	}
}

func benchMarquez(r *rig) {
	if *marquez == "" {
		fmt.Println("| OpenLineage ingest and column walk | | Marquez: not measured without -marquez | | | |")
		return
	}
	theirs, ours, topic := r.emptyDatabase(), r.newStore(), r.newTopic()
	marquezURL, process := r.startMarquez(theirs)
	defer func() { _ = process.End(syscall.SIGTERM) }() // Java reports the signal as a failure
	producer := must(pipeline.NewProducer(r.kafka(), topic))
	defer producer.Close()
	server := httptest.NewServer(intake.Handler(producer, intake.Options{Guard: httpguard.Options{Listen: local.Address(0)}}))
	defer server.Close()
	c := ours.consumeUsually(topic)
	defer c.stop()

	// Each round sends a graph of its own. The first, unmeasured, warms both up.
	graph := func(round int) layers { return layers{first: round * 100_000, width: max(scaled(60), 6), depth: 6} }
	ingest := func(d *database, base, pairsSQL string, stored func(events int)) func() float64 {
		round, sent := 0, 0
		side := func() float64 {
			events := graph(round).openLineage()
			round, sent = round+1, sent+len(events)
			elapsed := seconds(func() {
				post(base, events)
				stored(sent)
			})
			expect("stored pairs", d.number(pairsSQL), sent*workload.UsualPairs)
			d.exec(`ANALYZE`)
			return float64(len(events)) / elapsed
		}
		side()
		return side
	}
	comparison{
		measure: "OpenLineage ingest over HTTP", beside: "Marquez", unit: "events/s", atLeast: 50, rounds: 3,
		ours:   ingest(ours, server.URL, `SELECT count(*) FROM lineage.column_edges`, func(events int) { c.await(events) }),
		theirs: ingest(theirs, marquezURL, `SELECT count(*) FROM column_lineage`, func(int) {}),
	}.run()

	var walks []walk
	for _, w := range graph(0).walks(200, "COLUMN") {
		if w.direction == "UPSTREAM" {
			walks = append(walks, w)
		}
	}
	marquezWalks := func() float64 { return 1000 / medianOfMarquez(marquezURL, walks) }
	marquezWalks()
	comparison{
		measure: "Column walk, five hops upstream", beside: "Marquez", unit: "walks/s", atLeast: 10,
		ours: func() float64 { return 1000 / ours.medianWalk(walks) }, theirs: marquezWalks,
	}.run()
}

func medianOfMarquez(base string, walks []walk) (milliseconds float64) {
	times := make([]float64, len(walks))
	for i, w := range walks {
		var (
			name   = []byte(w.name)
			answer []byte
			found  struct{ Graph []struct{ ID string } }
		)
		name[bytes.LastIndexByte(name, '.')] = ':'
		times[i] = 1000 * seconds(func() {
			answer = must(call(http.MethodGet, base+"/api/v1/column-lineage?depth=5&nodeId=datasetField:graph:"+string(name), nil))
		})
		check(json.Unmarshal(answer, &found))
		expect("columns on the way from "+w.name, len(found.Graph), w.rows+1)
	}
	return quantile(times, 0.5)
}
