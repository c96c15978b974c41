package compat_test

import (
	"archive/zip"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

var freeze = flag.String("freeze", "", "write a new zip file of stored data, for a new format")

const frozenPolicy = `
ceiling: 500
automatic_limit: 5
operators: [admin, omar]
mandates: {up_to: 100, ttl: 7d}
budgets: [{name: daily, per: agent, period: day, zone: Europe/London, limit: 200}]
rules:
  - {name: small, effect: allow, tool: buy}
  - {name: trusted, effect: allow, tool: pay, earned: {ask_cost: 0.50}}
  - {name: large, effect: ask, over: 50, approvers: 2}
  - {name: never, effect: deny, over: 100}
destinations:
  supplier: {protocol: receipt, url: "SUPPLIER/orders/{order}"}
tools:
  buy:
    destination: supplier
    pin: {kind: products, name: args.sku}
    key: args.sku
    cost: {price_minor: 'record("products", args.sku).price_cents'}
  pay: {cost: {price: args.amount}, private: [memo]}
`

// TestThisReleaseOpensWhatItStores also makes the file that later ones must open.
func TestThisReleaseOpensWhatItStores(t *testing.T) {
	dir := t.TempDir()
	was, err := json.Marshal(store(t, dir))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "stored.json"), was, 0o600))
	path := cmp.Or(*freeze, filepath.Join(t.TempDir(), "stored.zip"))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))

	dir, said := unpack(t, path)
	verifies(t, filepath.Join(dir, "export.jsonl"), said.Head)
	opens(t, filepath.Join(dir, "data"), said)
}

func store(t *testing.T, dir string) stored {
	policy := strings.Replace(frozenPolicy, "SUPPLIER", testharness.StartSupplier(t).URL(), 1)
	running := servertest.Start(t, policy, servertest.InDirectory(filepath.Join(dir, "data")), func(c *server.Config) { c.SnapshotEvery = 100 })
	was := stored{Token: running.Tokens["admin"].Token, Answers: map[string]any{}}
	was.Order, was.Claim = live(t, running.Admin, running.Enrol("buyer", events.Agent))
	mandates(t, running.Admin, running.Enrol("planner", events.Agent), running.Enrol("booker", events.Agent))
	people(t, running, policy)

	was.Time = running.Clock.Now().UTC()
	for _, path := range []string{"/v1/orders", "/v1/orders/" + was.Order, "/v1/budget", "/v1/tokens", "/v1/records/products", "/v1/mandates", "/v1/passkeys", "/v1/changes"} {
		var answer any
		require.NoError(t, json.Unmarshal(get(t, running.URL()+path, was.Token), &answer))
		was.Answers[path] = answer
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), get(t, running.URL()+"/v1/log", was.Token), 0o600))
	require.NoError(t, running.Close())
	head, err := os.ReadFile(filepath.Join(running.Config.Data, "default.head"))
	require.NoError(t, err)
	was.Head = strings.TrimSpace(string(head))
	return was
}

// live leaves orders of most statuses, and returns a claim that is still good.
func live(t *testing.T, admin, agent *client.Client) (string, client.ClaimRequest) {
	ctx := t.Context()
	must := func(order client.Order, err error) client.Order {
		require.NoError(t, err)
		return order
	}
	pay := func(amount int) client.Order {
		return must(agent.Propose(ctx, client.Intent{Work: "w", Tool: "pay", Arguments: events.JSON(fmt.Sprintf(`{"amount":%d,"memo":"rent é"}`, amount))}))
	}
	approved := func(o client.Order) client.ClaimRequest {
		must(admin.Approve(ctx, o.ID, client.ApproveRequest{Digest: o.Digest}))
		return client.ClaimRequest{ClaimToken: o.ClaimToken, Attempt: "a", Work: o.Work, Tool: o.Tool, Arguments: o.Arguments}
	}
	_, err := admin.PutRecord(ctx, "products", client.Record{Name: "007", Value: `{"price_cents":250,"version":3}`})
	require.NoError(t, err)
	bought := must(agent.Propose(ctx, client.Intent{Work: "w", Tool: "buy", Arguments: `{"sku":"007"}`}))
	must(agent.Wait(ctx, bought.ID, time.Minute))
	must(admin.Adjust(ctx, bought.ID, client.AdjustRequest{Amount: "2.00", Evidence: "invoice"}))
	for i, status := range []events.Status{events.StatusConfirmed, events.StatusRejected, events.StatusUnknown} {
		order := pay(10 + i)
		must(agent.Claim(ctx, order.ID, approved(order)))
		must(agent.Report(ctx, order.ID, client.OutcomeRequest{Attempt: "a", Status: status}))
	}
	must(admin.Decline(ctx, pay(20).ID, client.ReasonRequest{Reason: "no"}))
	edited := pay(21)
	must(admin.Revise(ctx, edited.ID, client.ReviseRequest{Digest: edited.Digest, Arguments: `{"amount":22}`}))
	approved(pay(60))
	pay(101)
	waiting := pay(30)
	return waiting.ID, approved(waiting)
}
