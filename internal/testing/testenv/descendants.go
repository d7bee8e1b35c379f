package testenv

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// Family is a process and all below it, as they were at one moment.
type Family struct {
	t    testing.TB
	pids []int
}

// Family notes the program's descendants, while they still have their parents.
func (p *Process) Family() Family {
	p.t.Helper()
	family := Family{t: p.t, pids: []int{p.Pid()}}
	parents := liveProcesses(p.t)
	for i := 0; i < len(family.pids); i++ {
		for pid, parent := range parents {
			if parent == family.pids[i] {
				family.pids = append(family.pids, pid)
			}
		}
	}
	return family
}

// Size returns the number of processes.
func (f Family) Size() int { return len(f.pids) }

// AwaitGone waits until every one of them has ended.
func (f Family) AwaitGone() {
	f.t.Helper()
	Eventually(f.t, func() error {
		live := liveProcesses(f.t)
		for _, pid := range f.pids {
			if _, running := live[pid]; running {
				return fmt.Errorf("process %d is still running", pid)
			}
		}
		return nil
	})
}

// liveProcesses maps each process to its parent. A zombie has ended, though in a
// container nothing may ever reap it.
func liveProcesses(t testing.TB) map[int]int {
	t.Helper()
	table, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	must(t, err)
	parents := map[int]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		var state string
		_, err := fmt.Sscan(line, &pid, &parent, &state)
		must(t, err)
		if state[0] != 'Z' {
			parents[pid] = parent
		}
	}
	return parents
}
