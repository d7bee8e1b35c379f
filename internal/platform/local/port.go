package local

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Free ports come from below the kernel's ephemeral range, so that no outgoing
// connection takes a server's port while that server restarts.
const (
	firstFreePort = 10000
	freePorts     = 22000
	portAttempts  = 100
)

// Listen listens on loopback at the preferred port, or at a free one where that
// is zero or busy.
func Listen(preferred int) (net.Listener, error) {
	var err error
	for attempt := range portAttempts {
		port := preferred
		if port == 0 || attempt > 0 {
			port = firstFreePort + rand.IntN(freePorts)
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", Address(port)); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("find a free port: %w", err)
}

// FreePort is Listen for a child, which must open the port itself.
func FreePort(preferred int) (int, error) {
	listener, err := Listen(preferred)
	if err != nil {
		return 0, err
	}
	return PortOf(listener), listener.Close()
}

// PortOf returns the port of a listener from Listen.
func PortOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// Address returns the loopback address with that port.
func Address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
