package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
	"github.com/countersign-ledger/countersign/replay"
)

func TestImportedOrdersInReports(t *testing.T) {
	s := openShop(t)
	row := func(work, id, status string) client.ImportRow {
		return client.ImportRow{Agent: "buyer", Work: work, Tool: "pay", Arguments: `{"n":100}`, ID: id, Call: "old", Status: status}
	}
	rows := []client.ImportRow{row("a", "PO-10", "approved"), row("b", "PO-1", "approved"), row("c", "PO-11", "approved"), row("d", "", "sent")}
	sent := must(s.Admin.Order(t.Context(), must(s.Admin.Import(t.Context(), client.ImportRequest{Source: "old.csv", Rows: rows})).Rows[3].Order))
	must(s.Admin.Resolve(t.Context(), sent.ID, client.ResolveRequest{Digest: sent.Digest, Status: events.StatusConfirmed, Evidence: "by phone", Reference: "PO-11"}))
	s.propose("e", "run", 700)
	assert.Equal(t, 1, must(replay.Verify(s.log().Messages, replay.Options{})).ImportedSends)

	story := must(s.log().Explain("PO-1"))
	assert.Equal(t, "PO-1", story.ID)
	assert.Len(t, story.Steps, 3)
	assert.Contains(t, fmt.Sprint(story.Steps), "old.csv")
	assert.Equal(t, "PO-10", must(s.log().Explain("po-10")).ID)
	_, err := s.log().Explain("PO-")
	require.ErrorContains(t, err, "More than one")

	book := must(s.log().Book(audit.Period{}))
	looked := must(audit.Lookup{Announce: func(string, int, []string) {}}.Reconcile(t.Context(), book, audit.Scope{}))
	assert.Empty(t, looked.Differences)
	assert.Contains(t, fmt.Sprint(looked.NotChecked), "by another id: 1")
	assert.Empty(t, must(compare(book, audit.Scope{}, "reference,amount\nPO-11,1.00\n")).Differences)

	stricter := must(policy.Parse([]byte(strings.Replace(s.policy, "effect: allow", "effect: deny", 1))))
	report := must(s.log().WhatIf(stricter, audit.Period{}))
	assert.Equal(t, "[{asked denied 1 7.00 0.00}]", fmt.Sprint(report.Totals))
	assert.Regexp(t, `(?i)imported.*: 4`, fmt.Sprint(report.CannotKnow))
}
