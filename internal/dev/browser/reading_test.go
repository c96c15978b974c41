//go:build browser

package browser

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const totalBefore = `func Total(items []Item) int {
	sum := 0
	for _, item := range items {
		sum += item.Price
	}
	return sum
}`

// proposeCode makes a coding agent's calls, and returns its edit and the text that the edit would leave.
func (s *shop) proposeCode() (edit client.Order, after string) {
	s.edit("tools:", "tools:\n  Edit: {file: file_path, private: [old_string, new_string]}\n  Bash: {shell: command}\n  apply_patch: {file: _files}")
	call := func(tool string, arguments map[string]any) client.Order {
		arguments["_cwd"] = "/home/lucy/shop"
		encoded, err := json.Marshal(arguments)
		require.NoError(s.t, err)
		return s.propose(client.Intent{Work: "totals", Tool: tool, Arguments: events.JSON(encoded), Machine: events.Machine{Project: "/home/lucy/shop"}})
	}
	after = strings.NewReplacer("item.Price", "item.Price * item.Quantity", "\treturn sum", "\tif sum > limit\u200b {\n\t\treturn limit // "+strings.Repeat("a long comment ", 6)+"\n\t}\n\treturn sum").Replace(totalBefore)
	edit = call("Edit", map[string]any{"file_path": "/home/lucy/shop/cart/total.go", "old_string": totalBefore, "new_string": after, "replace_all": false})
	call("Bash", map[string]any{"command": "go test ./cart &&\n  git commit -am 'Count quantities'", "description": "Test and commit"})
	call("apply_patch", map[string]any{"_files": []string{"README.md"}, "patch": "*** Begin Patch\n*** Update File: README.md\n@@ Totals\n-Each item counts once.\n+Each item counts by its quantity.\n*** End Patch"})
	return edit, after
}

func TestACodeChangeCanBeRead(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	edit, after := s.proposeCode()
	b := s.lucysTab()
	b.sees("Edit: cart/total.go")
	b.visit("/orders/" + edit.ID)
	side := func(without string) string {
		return evaluate[string](b, `[...document.querySelectorAll(".listing li:not(.%s) code")].map(line => line.innerText).join("\n")`, without)
	}
	assert.Equal(t, totalBefore, side("added"))
	assert.Equal(t, strings.ReplaceAll(after, "\u200b", `\u200b`), side("removed"))
}

func TestAnAdminFollowsAnOrderToItsRuleAndRollsBackWithoutScripts(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order := s.reaches(s.approve(s.propose(tubs("monday", 2, vanilla))), "CONFIRMED")
	s.stock(vanilla, `{"name": "Vanilla", "price_cents": 275, "on_hand": 2, "reorder_point": 8}`)
	s.edit("ceiling: 25.00", "ceiling: 6.00")
	s.propose(tubs("tuesday", 2, vanilla))
	s.Enrol("olga", events.Admin)
	b := s.tabOf("olga")
	b.allowScripts(false)
	b.visit("/orders/" + order.ID)
	b.follow("a", "stock")
	assert.Contains(t, evaluate[string](b, `document.querySelector(":target").innerText`), "name: stock")
	b.follow("a", "Roll back to this…")
	b.click("label", "I mean to loosen it")
	b.follow("button", "Roll back")
	b.sees("It raises the ceiling")
	budget, err := s.lucy.Budget(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "25.00", budget.Ceiling)
}
