package notify

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

// webhook posts every change of an order's or a mandate's status, as Standard Webhooks describes.
type webhook struct {
	*Notifier
	channel policy.Channel
	retrier *retrier
	// aside holds the refused notices, once they are loaded from asideKey in the store.
	aside    []notice
	loaded   bool
	store    *store
	asideKey string
	// caughtUp holds the drafts that were sent at the start, which the log may tell of again.
	caughtUp map[string]bool
	// notices has the account notices that it has taken.
	notices marks
	timed   timed
}

func (n *Notifier) newWebhook(f follower, channel policy.Channel) *webhook {
	marksOf := func(name string) marks {
		return marks{store: f.store, prefix: f.store.history + name + "." + f.key + "."}
	}
	return &webhook{
		Notifier: n, channel: channel, retrier: f.retrier, store: f.store, asideKey: f.store.history + "aside." + f.key, caughtUp: map[string]bool{},
		notices: marksOf("notices"), timed: timed{reminded: marksOf("reminded"), openMandates: marksOf("mandates")},
	}
}

type payload struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Data is a change, a mandateChange or an accountChange.
	Data any `json:"data"`
}

type change struct {
	Account string        `json:"account"`
	Status  events.Status `json:"status"`
	// Order is as it stands when it is sent, which may be further on than Status.
	Order client.Order `json:"order"`
	// To is set on an escalation.
	To []string `json:"to,omitempty"`
}

func (w *webhook) catchUp(ctx context.Context, fresh bool) error {
	if err := w.retryAside(ctx, maxAside); err != nil {
		return err
	}
	if err := w.postNotices(ctx); err != nil {
		return err
	}
	if err := w.findTimed(ctx, fresh); err != nil || !fresh {
		return err
	}
	if err := w.postDraftMandates(ctx); err != nil {
		return err
	}
	waiting, err := w.source.Waiting(ctx)
	for _, order := range waiting {
		if err == nil && order.Status == events.StatusDraft {
			_, err = w.take(ctx, 0, service.NewsItem{Order: order.ID, Status: order.Status, At: order.CreatedAt})
			w.caughtUp[order.ID] = err == nil
		}
	}
	return err
}

func (w *webhook) take(ctx context.Context, sequence uint64, item service.NewsItem) (bool, error) {
	if item.Mandate != "" {
		return w.takeMandate(ctx, item)
	}
	if item.Status == "" || item.Status == events.StatusDraft && w.caughtUp[item.Order] {
		return false, nil
	}
	id := fmt.Sprintf("msg_%s_%d_%d", item.Order, sequence, item.Index)
	if item.Status == events.StatusDraft {
		id = "msg_" + item.Order // the same whether catchUp or the log tells of it
	}
	return true, w.offer(ctx, notice{ID: id, Order: item.Order, Status: item.Status, At: item.At})
}

func (w *webhook) sendNotice(ctx context.Context, n notice) error {
	if n.Mandate != "" {
		return w.sendMandate(ctx, n)
	}
	report, err := w.source.Notice(ctx, n.Order, "")
	if err != nil || !n.due(report.Overdue) {
		return err
	}
	kind := "order." + cmp.Or(n.Again, strings.ToLower(string(n.Status)))
	return w.send(ctx, n.ID, payload{kind, n.At, change{w.Account, n.Status, report.Order, n.escalatedTo(report.Overdue)}})
}

func (w *webhook) send(ctx context.Context, id string, p payload) error {
	use := w.Secrets(w.Account)
	expand := use.URL
	if w.channel.AddressIsSecret() {
		expand = use.Header
	}
	address, err := expand(w.channel.Address)
	if err != nil {
		return misconfigured(err)
	}
	key, err := use.Header(w.channel.Secret)
	if err != nil {
		return misconfigured(err)
	}
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	header, err := w.sign(key, id, body)
	if err != nil {
		return misconfigured(err)
	}
	return w.post(ctx, use, address, header, body)
}

func (w *webhook) sign(key, id string, body []byte) (http.Header, error) {
	signer, err := standardwebhooks.NewWebhook(key)
	if err != nil {
		return nil, fmt.Errorf("the secret %s is not whsec_ and then base64; make one with `openssl rand -base64 32`", w.channel.Secret)
	}
	now, header := time.Now(), http.Header{}
	signature, err := signer.Sign(id, now, body)
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, err
}
