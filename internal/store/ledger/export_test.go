package ledger

const MaxWaiting = maxWaiting

// Waiting is how many commands are in line for a commit.
func (l *Ledger) Waiting() int { return l.Queued() }

// BeginClosing is Close without the wait.
func (l *Ledger) BeginClosing() { l.stop() }
