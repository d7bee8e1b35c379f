package pipeline

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
)

// A dependency is a server that the consumer needs. It is also a metric's label.
type dependency string

const (
	database dependency = "database"
	broker   dependency = "kafka"
)

// health remembers whether the last call to each server succeeded.
type health struct {
	mu        sync.Mutex
	answers   map[dependency]bool
	joined    bool
	everReady bool
}

func newHealth() *health { return &health{answers: map[dependency]bool{}} }

func (h *health) note(server dependency, answers bool) {
	h.change(func() { h.answers[server] = answers })
}

func (h *health) setJoined(joined bool) { h.change(func() { h.joined = joined }) }

func (h *health) change(apply func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.obstacle()
	apply()
	if before != nil && h.obstacle() == nil {
		h.everReady = true
		slog.Info("the consumer is ready")
	}
}

func (h *health) ready() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.obstacle()
}

func (h *health) wasReady() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.everReady
}

func (h *health) obstacle() error {
	for _, server := range [...]dependency{database, broker} {
		if !h.answers[server] {
			return fmt.Errorf("waiting for %s", server)
		}
	}
	if !h.joined {
		return errors.New("waiting to join the consumer group")
	}
	return nil
}
