package pgstore

// Connections tells how much of the pool is in use.
type Connections struct {
	Busy, Idle, Limit int
}

// Connections returns the pool's present state, without asking the server.
func (s *Store) Connections() Connections {
	stat := s.pool.Stat()
	return Connections{Busy: int(stat.AcquiredConns()), Idle: int(stat.IdleConns()), Limit: int(stat.MaxConns())}
}
