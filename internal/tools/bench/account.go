package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
)

// Every order is the same purchase, which costs more than the rules allow unasked.
const (
	sku        = "SKU-VANILLA"
	arguments  = `{"quantity":8,"sku":"` + sku + `"}`
	quantity   = 8
	priceCents = 250
	orderCents = quantity * priceCents
)

const (
	claimedTool = "buy"
	sentTool    = "order_stock"
	timedTool   = "order_timed"
)

const (
	catchUpPatience = 5 * time.Minute
	pollEvery       = 5 * time.Millisecond
)

const toolBody = `
    schema:
      type: object
      required: [sku, quantity]
      additionalProperties: false
      properties:
        sku: {type: string}
        quantity: {type: integer, minimum: 1, maximum: 1000}
    cost: {price_minor: 'record("products", args.sku).price_cents', quantity: args.quantity}
`

const claimPolicy = `ceiling: 9999999999
automatic_limit: 18
operators: [operator]
rules:
  - {name: no-mint, effect: deny, when: 'args.sku == "SKU-MINT"'}
  - {name: large, effect: ask, over: 100}
  - {name: small, effect: allow, up_to: 18}
tools:
  ` + claimedTool + ":" + toolBody

// sendPolicy adds the tools that the executor sends.
func sendPolicy(supplierURL, stopwatchURL string) string {
	return claimPolicy +
		"  " + sentTool + ":\n    destination: supplier" + toolBody +
		"  " + timedTool + ":\n    destination: stopwatch" + toolBody + `destinations:
  supplier: {protocol: receipt, url: "` + supplierURL + `/orders/{order}", idempotent: true}
  stopwatch: {protocol: http, url: "` + stopwatchURL + `"}
`
}

type member struct {
	*service.Caller
	token string
}

type account struct {
	name                   string
	admin, agent, operator member
	// finished counts the orders whose last step was acknowledged.
	finished atomic.Int64
}

func startWith(ctx context.Context, config server.Config, rules string) (*server.Server, error) {
	config.PolicyFile = filepath.Join(config.Data, "policy.yaml")
	if err := os.WriteFile(config.PolicyFile, []byte(rules), 0o600); err != nil {
		return nil, err
	}
	return server.Start(ctx, config)
}

func adminTokenFile(dir string) string { return filepath.Join(dir, "admin.token") }

func accountName(i int) string {
	if i == 0 {
		return decide.DefaultAccount
	}
	return fmt.Sprintf("bench-%d", i)
}

// openAccounts furnishes the default account of a new server, and makes the others.
func openAccounts(ctx context.Context, s *server.Server, dir, rules string, n int) ([]*account, error) {
	token, err := os.ReadFile(adminTokenFile(dir))
	if err != nil {
		return nil, err
	}
	accounts, made := make([]*account, n), client.Account{Token: strings.TrimSpace(string(token))}
	for i := range accounts {
		if i > 0 {
			if made, err = accounts[0].admin.CreateAccount(ctx, client.AccountRequest{Name: accountName(i), Policy: rules}); err != nil {
				return nil, err
			}
		}
		accounts[i] = &account{name: accountName(i), admin: member{token: made.Token}}
		if err := accounts[i].furnish(ctx, s.Service()); err != nil {
			return nil, err
		}
	}
	return accounts, nil
}

func (a *account) furnish(ctx context.Context, s *service.Service) error {
	admin, err := s.Authenticate(ctx, a.admin.token)
	if err != nil {
		return err
	}
	agent, agentErr := admin.CreateToken(ctx, client.TokenRequest{Name: "buyer", Role: events.Agent})
	operator, operatorErr := admin.CreateToken(ctx, client.TokenRequest{Name: "operator", Role: events.Operator})
	_, err = admin.PutRecord(ctx, "products", sku, fmt.Appendf(nil, `{"price_cents":%d}`, priceCents), "")
	if err := errors.Join(agentErr, operatorErr, err); err != nil {
		return err
	}
	a.agent.token, a.operator.token = agent.Token, operator.Token
	return a.signIn(ctx, s)
}

func (a *account) signIn(ctx context.Context, s *service.Service) (err error) {
	for _, m := range []*member{&a.admin, &a.agent, &a.operator} {
		if m.Caller, err = s.Authenticate(ctx, m.token); err != nil {
			return err
		}
	}
	return nil
}

// catchUp times a list from each account, since a list waits for the views to
// hold all that was acknowledged.
func catchUp(ctx context.Context, accounts []*account) (time.Duration, error) {
	began := time.Now()
	for i := 0; i < len(accounts); {
		_, err := accounts[i].admin.Orders(ctx, client.OrderFilter{Limit: 1})
		switch {
		case err == nil:
			i++
		case refusal.CodeOf(err) != refusal.Unavailable || ctx.Err() != nil || time.Since(began) > catchUpPatience:
			return 0, fmt.Errorf("wait for the views: %w", err)
		default:
			time.Sleep(pollEvery)
		}
	}
	return time.Since(began), nil
}

// verify compares the log and the live budget with what the callers were told.
func (a *account) verify(ctx context.Context) error {
	log, err := a.verifyLog(ctx)
	if err != nil {
		return err
	}
	n := int(a.finished.Load())
	want := projections.Totals{Spent: events.Amount(n * orderCents)}
	if log.Orders != n || log.Admissions < n || log.Strays > 0 || log.Totals != want {
		return fmt.Errorf("callers finished %d orders worth %d cents, but the log has %d orders, %d admissions, %d strays, %d cents spent and %d reserved",
			n, want.Spent, log.Orders, log.Admissions, log.Strays, log.Totals.Spent, log.Totals.Reserved)
	}
	budget, err := a.admin.Budget(ctx)
	if format := log.Currency.Format; err == nil && (budget.Spent != format(want.Spent) || budget.Reserved != format(0)) {
		return fmt.Errorf("the log has %s spent and nothing reserved, but the server says %s and %s", format(want.Spent), budget.Spent, budget.Reserved)
	}
	return err
}

func (a *account) verifyLog(ctx context.Context) (replay.Report, error) {
	head, headErr := a.admin.Head(ctx)
	export, err := a.admin.Export(ctx)
	if err := errors.Join(headErr, err); err != nil {
		return replay.Report{}, err
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(export.Write(w)) }()
	return replay.Verify(replay.Lines(r), replay.Options{Head: replay.Head{Sequence: head.Sequence, Hash: head.Hash}})
}
