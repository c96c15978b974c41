package notify

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/internal/service"
)

// tellNotices offers each account notice that stands and is not marked as heard.
// One that is not taken is offered again in the next round.
func tellNotices(ctx context.Context, source *service.Notifications, heard *marks, to *retrier, send func(name string, n service.AccountNotice) error) error {
	notices, err := source.AccountNotices(ctx)
	if err != nil {
		return err
	}
	standing := map[string]bool{}
	for _, n := range notices {
		standing[fingerprint(n.ID)] = true
	}
	if err := heard.keepOnly(ctx, standing); err != nil {
		return err
	}
	for _, n := range notices {
		name := fingerprint(n.ID)
		if heard.has[name] {
			continue
		}
		dropped, err := to.deliverOrDrop(ctx, func() error { return send(name, n) })
		if err == nil && !dropped {
			err = heard.set(ctx, name, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *audience) catchUpOnNotices(ctx context.Context) error {
	return tellNotices(ctx, a.source, &a.notices, a.retrier, func(name string, n service.AccountNotice) error {
		_, err := a.channel.send(ctx, name, card{title: n.Title, link: a.source.URL(n.Path), subject: "Page", summary: quote("Detail", n.Detail, "Act by", moment(n.Until, a.source.Zone()))})
		return err
	})
}

// afterNotices delivers one message of a backlog, behind any notice that has come
// meanwhile. A backlog can outlast the time that operators have to refuse.
func (a *audience) afterNotices(ctx context.Context, try func() error) (dropped bool, err error) {
	if err := a.catchUpOnNotices(ctx); err != nil {
		return false, err
	}
	return a.retrier.deliverOrDrop(ctx, try)
}

type accountChange struct {
	Account string    `json:"account"`
	Title   string    `json:"title"`
	Detail  string    `json:"detail"`
	URL     string    `json:"url"`
	Until   time.Time `json:"until"`
}

func (w *webhook) postNotices(ctx context.Context) error {
	now := w.source.Now()
	return tellNotices(ctx, w.source, &w.notices, w.retrier, func(name string, n service.AccountNotice) error {
		return w.send(ctx, "msg_"+name, payload{"notice." + n.Kind, now, accountChange{w.Account, n.Title, n.Detail, w.source.URL(n.Path), n.Until}})
	})
}
