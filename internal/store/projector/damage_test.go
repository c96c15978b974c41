package projector_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/projections"
)

// alter changes the last byte of the last occurrence of a text. It works from
// another process, since closing the file here would drop SQLite's locks.
func alter(t *testing.T, path, text string) {
	data, err := exec.Command("cat", path).Output()
	require.NoError(t, err)
	at := bytes.LastIndex(data, []byte(text))
	require.Positive(t, at, "%s is in %s", text, path)
	data[at+len(text)-1] ^= 1
	write := exec.Command("dd", "of="+path, "conv=notrunc")
	write.Stdin = bytes.NewReader(data)
	require.NoError(t, write.Run())
}

// requireWhole also reads through every index, and the spending.
func (b *book) requireWhole(views *projector.Views) {
	b.t.Helper()
	for _, q := range []projector.Query{{Agent: "agent-1"}, {Work: "work-1"}, {Tool: "tool-1"}, {Statuses: []events.Status{events.StatusDraft}}} {
		var want []string
		for n := len(b.ids) - 1; n >= 0; n-- {
			if p := proposal(n); p.Agent == q.Agent || p.Work == q.Work || p.Tool == q.Tool || q.Statuses != nil && n%5 == 0 {
				want = append(want, p.Order)
			}
		}
		got, _ := b.list(views, q)
		require.Equal(b.t, want, idsOf(got))
	}
	labelled, _ := b.list(views, projector.Query{Label: "customer", Value: "nobody"})
	require.Empty(b.t, labelled)
	quarters, err := views.Spending(b.ctx, b.chain.Sequence, time.Time{})
	require.NoError(b.t, err)
	require.Equal(b.t, []projector.Quarter{{Start: opening.Truncate(time.Hour), Cost: events.Amount(len(b.ids) / 5 * 1700), Orders: len(b.ids) / 5}}, quarters)
	byAgent, err := views.SpendingByAgent(b.ctx, b.chain.Sequence, time.Time{}, opening.AddDate(1, 0, 0))
	require.NoError(b.t, err)
	require.Len(b.t, byAgent, 3)
	b.requireSame(views)
}

// requireMandate reads the one mandate through every index.
func (b *book) requireMandate(views *projector.Views) {
	for _, q := range []projector.MandateQuery{{}, {Agent: "buyer"}, {Holder: "buyer"}, {IDPrefix: "m"}} {
		q.Before, q.Limit = 2, 2
		ids, err := views.MandateIDs(b.ctx, b.chain.Sequence, q)
		require.NoError(b.t, err)
		require.Equal(b.t, []string{"m"}, ids)
	}
	under, _ := b.list(views, projector.Query{Mandate: "m"})
	require.Empty(b.t, under)
}

func TestAChangedByteInAnyPageNeverReachesAnAnswer(t *testing.T) {
	b := newBook(t)
	b.fill(20)
	b.commit(events.MandateProposed{Mandate: "m", Number: 1, Terms: events.Terms{Agent: "buyer"}}, events.Adjusted{Order: idOf(4), From: 1700, To: 1700})
	b.project()
	whole, err := os.ReadFile(b.path)
	require.NoError(t, err)
	const pageBytes = 4096
	for end := pageBytes; end <= len(whole); end += pageBytes {
		damaged := bytes.Clone(whole)
		damaged[end-13] ^= 1 // SQLite fills a page from its end
		require.NoError(t, os.WriteFile(b.path, damaged, 0o600))
		views, stop := b.start()
		b.requireWhole(views)
		b.requireMandate(views)
		adjusted, err := views.Adjustments(b.ctx, []*projections.Order{{ID: idOf(4)}})
		require.NoError(t, err)
		require.Len(t, adjusted[idOf(4)], 1)
		installs, err := views.Installs(b.ctx, b.chain.Sequence, 1, 1)
		require.NoError(t, err)
		require.Len(t, installs, 1)
		changed, err := views.LastChange(b.ctx, b.chain.Sequence, "products", "none", false)
		require.NoError(t, err)
		require.Zero(t, changed)
		stop()
	}
	require.Equal(t, len(whole)/pageBytes, b.logged.count(rebuilding))
}

func TestAChangedByteInTheHeaderNeverStopsAStart(t *testing.T) {
	b := newBook(t)
	b.fill(5)
	b.project()
	whole, err := os.ReadFile(b.path)
	require.NoError(t, err)
	for _, at := range []int{0, 16, 18, 19, 20, 24, 31, 47, 59, 63, 68, 71, 95} { // a byte of each kind of field
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x30
		require.NoError(t, os.WriteFile(b.path, damaged, 0o600))
		b.project()
	}
}

func TestAChangeInTheMiddleOfALargeOrderIsNoticed(t *testing.T) {
	b := newBook(t)
	large := proposal(0)
	large.Note = strings.Repeat("x", 20000) + "4242" + strings.Repeat("x", 20000)
	b.commit(large)
	b.project()
	alter(t, b.path, "4242")
	b.project()
	require.Equal(t, 1, b.logged.count(rebuilding))
}

func TestAnotherProgramsWritesNeverReachAnAnswer(t *testing.T) {
	b := newBook(t)
	b.fill(20)
	b.project()
	for _, statement := range []string{
		"UPDATE bodies SET body = (SELECT body FROM bodies WHERE position = 1)",
		"DELETE FROM orders WHERE position = 11",
		"UPDATE orders SET agent = 'nobody'",
		"UPDATE spending SET cost = 1",
		"UPDATE budget SET spent = 1",
	} {
		execute(t, b.path, statement)
		views, stop := b.start()
		b.requireWhole(views)
		execute(t, b.path, statement)
		b.requireWhole(views)
		stop()
	}
}

func TestDamageThatNobodyReadsIsFoundWhileRunning(t *testing.T) {
	for _, suffix := range []string{"", "-wal"} {
		t.Run("db"+suffix, func(t *testing.T) {
			t.Parallel()
			b := newBook(t)
			b.fill(20)
			if suffix == "" {
				b.project() // which leaves every page in the main file
			}
			views, _ := b.start()
			b.requireWhole(views)
			alter(t, b.path+suffix, "work-0")
			require.Eventually(t, func() bool { return b.logged.count(rebuilding) == 1 }, 20*time.Second, 20*time.Millisecond)
			b.requireWhole(views)
		})
	}
}

func TestSoundViewsAreNeverRebuilt(t *testing.T) {
	b := newBook(t)
	for range 3 {
		views, stop := b.start()
		for range 3 {
			b.fill(50)
			b.requireWhole(views)
		}
		stop()
	}

	// A crash leaves pages in the write-ahead log.
	views, stop := b.start()
	b.fill(50)
	b.requireWhole(views)
	crashed := t.TempDir()
	require.NoError(t, exec.Command("cp", b.path, b.path+"-wal", crashed).Run())
	stop()
	b.path = filepath.Join(crashed, filepath.Base(b.path))
	b.project()
	require.Zero(t, b.logged.count(rebuilding))
}
