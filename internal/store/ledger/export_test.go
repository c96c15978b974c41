package ledger

const MaxWaiting = maxWaiting

// Waiting is how many commands are in the two queues.
func (l *Ledger) Waiting() int { return len(l.queue) + len(l.urgent) }

// BeginClosing is Close without the wait.
func (l *Ledger) BeginClosing() { l.stop() }
