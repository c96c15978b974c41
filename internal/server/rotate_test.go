package server_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"database/sql"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

// rotate stops the server, replaces its key, and serves again.
func (s *site) rotate() server.Rotation {
	s.t.Helper()
	s.Stop()
	done, err := server.RotateKey(s.t.Context(), s.Config)
	require.NoError(s.t, err)
	require.Empty(s.t, done.Left)
	s.Launch()
	return done
}

// copyOfKey returns a key file as it is now, and its key.
func copyOfKey(t *testing.T, path string) (string, ed25519.PrivateKey) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "copy.key")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	block, _ := pem.Decode(text)
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	require.NoError(t, err)
	return path, key.(ed25519.PrivateKey)
}

func (s *site) verified(options replay.Options) replay.Report {
	s.t.Helper()
	var export bytes.Buffer
	require.NoError(s.t, s.Admin.Export(s.t.Context(), &export))
	report, err := replay.Verify(replay.Lines(&export), options)
	require.NoError(s.t, err)
	return report
}

func (s *site) finish(order client.Order) {
	s.t.Helper()
	_, err := s.buyer.Claim(s.t.Context(), order.ID, claimOf(order, "a"))
	require.NoError(s.t, err)
	_, err = s.buyer.Report(s.t.Context(), order.ID, client.OutcomeRequest{Attempt: "a", Status: events.StatusConfirmed})
	require.NoError(s.t, err)
}

func rent(n int) client.Intent {
	return call("w", "pay", fmt.Sprintf(`{"amount":%d,"memo":"rent"}`, n))
}

func TestOpenOrdersFinishAfterTwoRotations(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy, func(c *server.Config) { c.SnapshotEvery = 30 })
	first := s.verified(replay.Options{})
	draft, approved, claimed := s.propose(rent(1)), s.propose(rent(2)), s.propose(rent(3))
	s.approve(approved)
	s.approve(claimed)
	_, err := s.buyer.Claim(t.Context(), claimed.ID, claimOf(claimed, "a"))
	require.NoError(t, err)
	s.rotate()
	between := s.propose(rent(4))
	last := s.rotate()

	for i, order := range []client.Order{draft, approved, claimed, between} {
		again := s.propose(rent(i + 1))
		assert.Equal(t, []any{order.ID, order.ClaimToken, order.Arguments}, []any{again.ID, again.ClaimToken, again.Arguments})
		if again.Status == events.StatusDraft {
			s.approve(order)
		}
		s.finish(order)
	}
	s.hasMoney("0.00", "10.00")
	assert.Contains(t, s.history(draft), "proposed", "the stream of events reaches back past both keys")
	report := s.verified(replay.Options{PublicKey: first.PublicKey, Head: first.Head})
	assert.Equal(t, []any{last.PublicKey, 2, 0}, []any{report.PublicKey, len(report.End.Retired), report.Strays})
}

func TestASpotCheckIsStillOwedAfterARotation(t *testing.T) {
	t.Parallel()
	s := startSite(t, "ceiling: 100\noperators: [lucy]\nautomatic_limit: 5\ntools: {pay: {cost: {price: args.amount}}}\n"+
		"rules: [{name: trusted, effect: allow, tool: pay, earned: {ask_cost: 5, spot_check: 1}}]\n")
	var check client.Order
	for i := 0; !strings.Contains(check.Why, "is a spot check"); i++ {
		require.Less(t, i, 20)
		if i > 0 {
			s.approve(check)
		}
		check = s.propose(call(fmt.Sprint(i), "pay", `{"amount":1}`))
	}
	s.rotate()
	assert.Contains(t, s.propose(call("next", "pay", `{"amount":1}`)).Why, "answered its spot check, order "+check.ID)
	s.approve(check)
	s.finish(check)
	s.verified(replay.Options{})
}

func TestTheOldKeyIsOut(t *testing.T) {
	t.Parallel()
	ctx, broker := t.Context(), testharness.StartBroker(t)
	stale := startSite(t, payPolicy, onBroker(t, broker.URL()))
	before := stale.propose(rent(1))
	stale.approve(before)
	session, err := stale.Service().SignIn(ctx, stale.Tokens["lucy"].Token)
	require.NoError(t, err)
	link, err := stale.lucy.Login(ctx)
	require.NoError(t, err)
	oldFile, oldKey := copyOfKey(t, stale.Config.KeyFile)
	_, err = server.RotateKey(ctx, server.Config{NATS: broker.URL(), KeyFile: stale.Config.KeyFile})
	require.NoError(t, err)
	s := stale.beside()

	_, err = stale.buyer.Claim(ctx, before.ID, claimOf(before, "a"))
	assert.Contains(t, refusedWith(t, "unavailable", err).Detail, "key has been replaced", "a server that was left running")
	assert.False(t, stale.ready())
	withOld := server.Config{NATS: broker.URL(), KeyFile: oldFile, Data: t.TempDir(), Listen: "127.0.0.1:0"}
	_, err = server.Start(ctx, withOld)
	require.ErrorContains(t, err, "key has been replaced")
	_, err = server.RecoverAdmin(ctx, withOld)
	require.ErrorContains(t, err, "key has been replaced")
	_, err = server.RotateKey(ctx, withOld)
	require.ErrorContains(t, err, "key has been replaced")

	_, err = s.Service().Session(ctx, session.Cookie)
	require.ErrorIs(t, err, decide.ErrTicketVoid)
	_, code, _ := strings.Cut(link.URL, "code=")
	_, err = s.Service().Redeem(ctx, code, "")
	require.ErrorIs(t, err, decide.ErrTicketVoid)
	_, err = s.Service().SignIn(ctx, s.Tokens["lucy"].Token)
	require.NoError(t, err)

	end := s.verified(replay.Options{}).End
	var batch events.Batch
	_, err = batch.Add(events.Paused{By: "lucy"})
	require.NoError(t, err)
	m, err := batch.Seal(events.Header{Account: end.Account, Sequence: end.Sequence + 1, ID: "old", Time: end.Time, Previous: end.Hash}, oldKey)
	require.NoError(t, err)
	log, err := streams.Open(ctx, broker.Connect(t), end.Account)
	require.NoError(t, err)
	require.NoError(t, log.Append(ctx, "old", m))
	assert.False(t, s.budget().Paused)
	assert.Equal(t, 1, s.verified(replay.Options{}).Strays)

	after := s.propose(rent(2))
	var export bytes.Buffer
	require.NoError(t, s.Admin.Export(ctx, &export))
	read, err := replay.Rebuild("", nil, replay.Lines(&export))
	require.NoError(t, err)
	oldRing, err := keyring.Open(events.Chain{Account: end.Account}, oldKey)
	require.NoError(t, err)
	for _, order := range []client.Order{before, after} {
		logged := read.Account.Orders[order.ID]
		_, err = vault.New(broker.Connect(t), end.Account, oldRing, 1).Values(ctx, logged)
		assert.Equal(t, order.ID == before.ID, err == nil, "private values")
		assert.Equal(t, order.ID == before.ID, oldRing.ClaimToken(logged.Claim) == order.ClaimToken, "claim token")
	}
	other := s.Enrol("other", events.Agent)
	_, err = other.Claim(ctx, before.ID, claimOf(before, "a"))
	refusedWith(t, "not_found", err)
	_, err = other.Claim(ctx, after.ID, claimOf(after, "a"))
	refusedWith(t, "call_mismatch", err)
	s.finish(before)
}

func TestABackupOfEitherSideOfARotationRestoresWithTheCurrentFile(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	north := s.found("north", payPolicy, s)
	order, theirs := s.propose(rent(1)), north.propose(rent(1))
	backups := []*backup.Backup{s.backUp()}
	oldFile, _ := copyOfKey(t, filepath.Join(s.Config.Data, "signing.key"))
	s.rotate()
	current := s.rotate()
	backups = append(backups, s.backUp())
	_, err := server.Restore(t.Context(), server.Config{Data: t.TempDir(), KeyFile: oldFile}, backups[1])
	require.ErrorContains(t, err, "another key")

	for _, from := range backups {
		s.restore(from)
		for account, order := range map[*site]client.Order{s: order, north.servedBy(s): theirs} {
			assert.Equal(t, current.PublicKey, account.verified(replay.Options{}).PublicKey, "a restore brings no replaced key back")
			account.resume()
			account.approve(order)
			assert.Equal(t, order.Arguments, account.read(order).Arguments)
			account.finish(order)
		}
	}
}

func TestWorkersServeAccountsFromEitherSideOfARotation(t *testing.T) {
	t.Parallel()
	s := startSite(t, askingPolicy, onBroker(t, testharness.StartBroker(t).URL()), withoutExecutor)
	room := startMailRoom(t)
	first := base64.StdEncoding.EncodeToString(s.verified(replay.Options{}).PublicKey)
	early := s.found("early", room.policy("USD"), s)
	waiting := early.approve(early.propose(letter("monday")))

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	throughout, afterwards, sending := s.Config, s.Config, s.Config
	throughout.Data, afterwards.Data, sending.Data = t.TempDir(), t.TempDir(), t.TempDir()
	running.Go(func() { assert.NoError(t, server.RunProjector(ctx, throughout, first)) })
	s.rotate()
	late := s.found("late", room.policy("USD"), s)
	giveMailKey(t, sending.Data, "early", "early")
	giveMailKey(t, sending.Data, "late", "late")
	running.Go(func() { assert.NoError(t, server.RunProjector(ctx, afterwards, "")) })
	running.Go(func() { assert.NoError(t, server.RunExecutor(ctx, sending)) })

	early.await(waiting, events.StatusConfirmed)
	late.await(late.approve(late.propose(letter("monday"))), events.StatusConfirmed)
	assert.Equal(t, []string{`early {"text":"for your eyes only"}`, `late {"text":"for your eyes only"}`}, room.requests())
	for _, data := range []string{throughout.Data, afterwards.Data} {
		for _, account := range []string{"early", "late"} {
			db, err := sql.Open("sqlite", "file:"+filepath.Join(data, "views", account+".db")+"?mode=ro")
			require.NoError(t, err)
			eventually(t, func() bool {
				var status events.Status
				return db.QueryRowContext(ctx, "SELECT status FROM orders").Scan(&status) == nil && status == events.StatusConfirmed
			})
			require.NoError(t, db.Close())
		}
	}
	stranger := base64.StdEncoding.EncodeToString(make([]byte, ed25519.PublicKeySize))
	bounded, cancel := context.WithTimeout(ctx, patience/3)
	defer cancel()
	require.ErrorContains(t, server.RunProjector(bounded, server.Config{NATS: s.Config.NATS, Data: t.TempDir()}, stranger), "another key")
}

func TestALostAccountKeepsNoOtherOnTheOldKey(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startSite(t, payPolicy, onBroker(t, broker.URL()))
	lost := s.found("lost", payPolicy, s)
	saved := s.backUp()
	s.Stop()
	deleteLog(t, broker, "lost")
	done, err := server.RotateKey(t.Context(), s.Config)
	require.NoError(t, err)
	require.Len(t, done.Left, 1)
	require.ErrorContains(t, done.Left[0], "account lost")

	require.NoError(t, saved.Only("lost"))
	_, err = server.Restore(t.Context(), s.Config, saved)
	require.NoError(t, err)
	s.Launch()
	for _, account := range []*site{s, lost} {
		assert.Equal(t, done.PublicKey, account.verified(replay.Options{}).PublicKey)
	}
}

func TestARefusedRotationLeavesTheKeyFile(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	path := filepath.Join(s.Config.Data, "signing.key")
	_, before := copyOfKey(t, path)
	_, err := server.RotateKey(t.Context(), s.Config)
	require.ErrorContains(t, err, "in use")
	s.Stop()

	other := flock.New(path + ".lock")
	require.NoError(t, other.Lock())
	_, err = server.RotateKey(t.Context(), s.Config)
	require.ErrorContains(t, err, "any other `key rotate`")
	require.NoError(t, other.Close())

	wrong := s.Config
	wrong.KeyFile = filepath.Join(t.TempDir(), "wrong.key")
	_, err = server.NewKey(wrong.KeyFile)
	require.NoError(t, err)
	_, err = server.RotateKey(t.Context(), wrong)
	require.ErrorContains(t, err, "no key was replaced")
	_, after := copyOfKey(t, path)
	assert.Equal(t, before, after)
}

// Without its first key, the file would hand a restored log to the one that was replaced.
func TestAKeyFileIsReadWholeOrRefused(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	s.Stop()
	for range 2 {
		_, err := server.RotateKey(t.Context(), s.Config)
		require.NoError(t, err)
	}
	path := filepath.Join(s.Config.Data, "signing.key")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	whole, size := string(file), len(file)/3
	for name, text := range map[string]string{
		"the first key is garbled":  whole[:40] + "?" + whole[41:],
		"the first line is lost":    whole[strings.Index(whole, "\n")+1:],
		"a replaced key is garbled": whole[:size+40] + "?" + whole[size+41:],
		"it is cut short":           whole[:len(whole)-40],
		"a replaced key is no key":  whole[:size+30] + "zz" + whole[size+32:],
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := server.RotateKey(t.Context(), s.Config)
		assert.ErrorContains(t, err, "signing.key is damaged", name)
	}

	// As an editor on Windows saves it.
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n")), 0o600))
	s.Launch()
}
