package stack

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A Cut is a moment at which a Proxy breaks a connection.
type Cut int32

// The moments around a COMMIT.
const (
	// BeforeCommit leaves the transaction undone.
	BeforeCommit Cut = iota + 1
	// AfterCommit lets it succeed, and keeps that from the client.
	AfterCommit
)

// A Proxy stands between its clients and a PostgreSQL server.
type Proxy struct {
	// URL reaches the database through the proxy.
	URL    string
	server string
	armed  atomic.Int32
}

// StartProxy starts a Proxy that ends with the test.
func StartProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	address, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{server: address.Host}
	address.Host = listener.Addr().String()
	p.URL = address.String()

	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { p.relay(client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		relays.Wait()
	})
	return p
}

// Arm breaks the next connection that sends a COMMIT.
func (p *Proxy) Arm(cut Cut) { p.armed.Store(int32(cut)) }

// Armed reports whether the cut is still to come.
func (p *Proxy) Armed() bool { return p.armed.Load() != 0 }

func (p *Proxy) relay(client net.Conn) {
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		_ = client.Close()
		return
	}
	var (
		dropAnswer atomic.Bool
		directions sync.WaitGroup
	)
	forward := func(to, from net.Conn, pass func([]byte) bool) {
		defer func() { _, _ = client.Close(), server.Close() }()
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil || !pass(buffer[:n]) {
				return
			}
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
	}
	directions.Go(func() {
		forward(client, server, func([]byte) bool { return !dropAnswer.Load() })
	})
	forward(server, client, func(sent []byte) bool {
		if !p.Armed() || !bytes.HasSuffix(bytes.ToLower(sent), []byte("commit\x00")) {
			return true
		}
		cut := Cut(p.armed.Swap(0))
		dropAnswer.Store(cut == AfterCommit)
		return cut != BeforeCommit
	})
	directions.Wait()
}
