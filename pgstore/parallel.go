package pgstore

import "runtime"

// inBackground starts f, and returns a function that waits for it. A panic in f is
// raised again there, where the consumer can turn it into a dead letter.
func inBackground(f func()) (wait func()) {
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		f()
	}()
	return func() {
		if fault := <-done; fault != nil {
			panic(fault)
		}
	}
}

// alongside has this process compute while it waits for the server.
func alongside(compute func(), callServer func() error) error {
	defer inBackground(compute)()
	return callServer()
}

// inParallel calls f for each index below n, on every CPU if there are many.
func inParallel(n int, f func(i int)) {
	const worthAGoroutine = 32
	workers := min(runtime.GOMAXPROCS(0), n/worthAGoroutine+1)
	share := func(worker int) {
		for i := worker * n / workers; i < (worker+1)*n/workers; i++ {
			f(i)
		}
	}
	for worker := 1; worker < workers; worker++ {
		defer inBackground(func() { share(worker) })()
	}
	share(0)
}
