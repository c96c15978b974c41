package acceptance_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// finishes runs a command to its end, and returns what it said.
func finishes(t *testing.T, code int, args ...string) string {
	t.Helper()
	p := start(t, "countersign", args...)
	require.Equal(t, code, p.exitCode())
	return p.output()
}

// as runs a command with one of the shop's tokens.
func (s *shop) as(name string, code int, args ...string) string {
	s.t.Helper()
	return finishes(s.t, code, append(args, "--url", s.url, "--token", s.tokens[name])...)
}

// approvedWhilePaused leaves an order that will be sent as soon as the account resumes.
func (s *shop) approvedWhilePaused(work string) client.Order {
	s.t.Helper()
	_, err := s.lucy.Pause(s.t.Context())
	require.NoError(s.t, err)
	return s.propose(tubs(work, 1))
}

func (s *shop) resumeAndAwait(id string) {
	s.t.Helper()
	_, err := s.lucy.Resume(s.t.Context())
	require.NoError(s.t, err)
	await(s.t, "the order is confirmed", func() bool { return s.order(id).Status == events.StatusConfirmed })
}

func TestARestoredServiceIsPausedUntilItIsReconciled(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	file := filepath.Join(t.TempDir(), "shop.backup")
	kiosk, err := s.admin.CreateAccount(t.Context(), client.AccountRequest{Name: "kiosk"})
	require.NoError(t, err)
	s.tokens["kiosk"] = kiosk.Token
	bought, later := s.buy("monday"), s.approvedWhilePaused("tuesday")

	assert.Contains(t, s.as("lucy", 1, "backup", file), "forbidden")
	assert.Contains(t, s.as("kiosk", 1, "backup", file), "forbidden")
	assert.Contains(t, s.as("admin", 0, "backup", file), "signing key and secrets are not in a backup")
	s.resumeAndAwait(later.ID)
	laterHead, err := s.admin.Head(t.Context())
	require.NoError(t, err)
	s.server.kill()

	assert.Contains(t, finishes(t, 1, "restore", file, "--data", s.data), "never replaces one")
	require.NoError(t, os.RemoveAll(s.path("store")))
	assert.Contains(t, finishes(t, 1, "restore", file, "--data", s.data, "--head", laterHead.String()), "its end was cut off")
	assert.NoDirExists(t, s.path("store"))
	assert.Contains(t, finishes(t, 0, "restore", file, "--data", s.data), "The lost log of default had reached")

	s.reopen()
	assert.Equal(t, bought.Receipt, s.order(bought.ID).Receipt)
	assert.Equal(t, "restored", s.order(later.ID).Hold)
	assert.Len(t, s.orders(), 2)
	assert.Contains(t, strings.Join(strings.Fields(s.as("kiosk", 0, "budget")), " "), "Reconciled no")
	assert.Equal(t, 2, s.supplier.Posts())

	statement := filepath.Join(t.TempDir(), "statement.csv")
	require.NoError(t, os.WriteFile(statement, []byte("order,amount\n"+bought.ID+",2.50\n"+later.ID+",2.50\n"), 0o600))
	assert.Contains(t, s.as("lucy", 1, "audit", "reconcile", "--statement", statement), later.ID[:8])
	s.as("lucy", 0, "approve", later.ID, later.Digest)
	s.resumeAndAwait(later.ID)
	assert.Equal(t, 2, s.supplier.Posts(), "the supplier is asked first, and knows the order")
	assert.NotContains(t, s.as("admin", 0, "resume", "--reconciled"), "Reconciled")
	s.as("admin", 0, "backup", file)
}
