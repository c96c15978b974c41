package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// AccountNotice is something of which every operator must hear, on every channel, while it stands.
type AccountNotice struct {
	// ID stays the same for as long as it stands, and is never used for another.
	ID string
	// Kind names it to programs, in lower case with underscores.
	Kind string
	// Title is our own words alone. Detail may hold what people typed.
	Title, Detail string
	// Path is that of the page on which an operator acts on it.
	Path string
	// Until is when it is too late to act.
	Until time.Time
}

// AccountNotices lists those that stand now.
func (n *Notifications) AccountNotices(ctx context.Context) ([]AccountNotice, error) {
	return ledger.Get(ctx, n.tenant.Ledger, n.tenant.changeNotices)
}

// URL is the address of a page.
func (n *Notifications) URL(path string) string { return n.service.PublicURL + path }
