package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const oldID = "9f1c2d3e4b5a69788796a5b4c3d2e1f0"

func vanillaRow(number int, work string, tubs int) client.ImportRow {
	return client.ImportRow{Row: number, Agent: "buyer", Work: work, Tool: "order_stock", Arguments: vanilla(work, tubs).Arguments}
}

func fileOf(rows ...client.ImportRow) client.ImportRequest {
	return client.ImportRequest{Source: "old.csv", Rows: rows}
}

func (s *site) importOne(row client.ImportRow) client.Order {
	s.t.Helper()
	report, err := s.Admin.Import(s.t.Context(), fileOf(row))
	require.NoError(s.t, err)
	return s.read(client.Order{ID: report.Rows[0].Order})
}

func TestAnImportedApprovalSendsNothingUntilAnOperatorApproves(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	row := vanillaRow(2, "monday", 6)
	row.ID, row.ApprovedBy = oldID, "lucy"
	order := s.importOne(row)
	s.executorHasLooked()
	assert.Equal(t, oldID, order.ID)
	assert.Equal(t, "basis_unknown", s.read(order).Hold)
	assert.Zero(t, s.supplier.Posts()+s.supplier.Lookups())
	s.hasMoney("15.00", "0.00")

	s.pause()
	assert.Equal(t, events.BasisOperator, s.approve(order).Basis)
	s.hasMoney("15.00", "0.00")
	s.resume()
	s.boughtOnce(s.await(order, events.StatusConfirmed))

	before := s.budget().Sequence
	assert.Equal(t, events.StatusConfirmed, s.importOne(row).Status)
	assert.Equal(t, before, s.budget().Sequence)
	s.hasMoney("0.00", "15.00")
}

func TestAnImportedSendIsSettledByLookupAlone(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	// More than today's check allows, at an old price, with a value that is private here.
	s.edit("    key: args.sku\n", "    key: args.sku\n    private: [buyer_name]\n", "      additionalProperties: false\n", "")
	const body = `{"buyer_name":"Hidden Name","quantity":9,"sku":"SKU-VANILLA","unit_cost_cents":200}`
	response, err := http.Post(s.supplier.URL()+"/orders/"+oldID, "application/json", strings.NewReader(body))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	row := vanillaRow(2, "monday", 9)
	row.Arguments = `{"buyer_name":"Hidden Name","quantity":9,"sku":"SKU-VANILLA"}`
	row.ID, row.Status, row.Amount, row.Body = oldID, "sent", "18.00", body
	order := s.await(s.importOne(row), events.StatusConfirmed)
	assert.Equal(t, 1, s.supplier.Posts())
	s.hasMoney("0.00", "18.00")
	assert.NotContains(t, order.Arguments+order.Intent+order.Receipt, "Hidden")
	assert.Equal(t, []string{"proposed", "approved", "reserved", "admitted", "uncertain", "settled", "released", "spent"}, s.history(order))
}

func TestAnImportedSendThatTheReceiverLacksIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	row := vanillaRow(2, "monday", 6)
	row.ID, row.Status = oldID, "sent"
	order := s.approve(s.importOne(row))
	eventually(t, func() bool { return s.supplier.Lookups() >= 2 })
	assert.Equal(t, "needs_operator", s.read(order).Hold)
	assert.Zero(t, s.supplier.Posts())
	s.hasMoney("15.00", "0.00")
}

func TestABadRowNamesItselfAndNothingIsImported(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	file, before := fileOf(vanillaRow(2, "monday", 1), vanillaRow(3, "tuesday", 7), vanillaRow(4, "monday", 2)), s.budget().Sequence
	report, err := s.Admin.CheckImport(t.Context(), file)
	require.NoError(t, err)
	assert.True(t, report.Rows[0].New)
	assert.Contains(t, report.Rows[1].Problem, "more than the shop needs")
	assert.Contains(t, report.Rows[2].Problem, "Row 2 has the same agent, work, tool and key")

	_, err = s.Admin.Import(t.Context(), file)
	assert.Contains(t, refusedWith(t, "invalid_request", err).Detail, "Row 3: ")
	_, err = s.lucy.Import(t.Context(), fileOf(file.Rows[0]))
	refusedWith(t, "forbidden", err)
	assert.Equal(t, before, s.budget().Sequence)
}

func TestAnImportTakesWhatOneCommitHolds(t *testing.T) {
	t.Parallel()
	s := startSite(t, "operators: [lucy]\ntools:\n  a: &checked {check: [{that: 'false'}]}\n  b: {<<: *checked, key: args.n}\n")
	var rows []client.ImportRow
	for n := range 8 {
		arguments := fmt.Sprintf(`{"n":%d,"text":%q}`, n, strings.Repeat("x", 100<<10))
		rows = append(rows, client.ImportRow{Row: n + 1, Agent: "buyer", Work: "w", Tool: "b", Status: "sent", Arguments: events.JSON(arguments)})
	}
	var taken []int
	for len(rows) > 0 {
		report, err := s.Admin.Import(t.Context(), fileOf(rows...))
		require.NoError(t, err)
		require.NotEmpty(t, report.Rows)
		taken, rows = append(taken, len(report.Rows)), rows[len(report.Rows):]
	}
	assert.Equal(t, []int{3, 3, 2}, taken)
}
