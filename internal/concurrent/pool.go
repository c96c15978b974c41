package concurrent

import "time"

// Pool runs jobs on goroutines that have run others, whose stacks need not grow
// again. It never makes a job wait, and a goroutine ends after an idle second.
type Pool chan func()

// Go runs a job, on a new goroutine if none is idle.
func (p Pool) Go(job func()) {
	if !Offer(p, job) {
		go p.work(job)
	}
}

func (p Pool) work(job func()) {
	idle := time.NewTimer(time.Second)
	defer idle.Stop()
	for {
		job()
		idle.Reset(time.Second)
		select {
		case job = <-p:
		case <-idle.C:
			return
		}
	}
}
