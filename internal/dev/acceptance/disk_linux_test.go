package acceptance_test

import (
	"context"
	"crypto/rand"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/broker"
)

// limitFiles makes the kernel fail a process's writes past a size.
func (p *process) limitFiles(size uint64) {
	p.t.Helper()
	limit := syscall.Rlimit{Cur: size, Max: math.MaxUint64}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(p.command.Process.Pid), syscall.RLIMIT_FSIZE, uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	require.Zero(p.t, errno)
}

// refusesWork proposes once, and returns the detail of the 503.
func (s *shop) refusesWork(work string) string {
	s.t.Helper()
	once, err := client.New(s.url, s.tokens["buyer"], client.WithRetries(0))
	require.NoError(s.t, err)
	defer once.Close()
	_, err = once.Propose(s.t.Context(), tubs(work, 1))
	var problem *client.Problem
	require.ErrorAs(s.t, err, &problem)
	assert.Equal(s.t, http.StatusServiceUnavailable, problem.Status)
	return problem.Detail
}

// recovers has the refused work bought, and checks that the log holds all that the supplier sold.
func (s *shop) recovers(work string, sold int) {
	s.t.Helper()
	await(s.t, "work is taken again", func() bool { _, err := s.agent.Propose(s.t.Context(), tubs(work, 1)); return err == nil })
	last := s.buy(work)
	await(s.t, "the views follow", func() bool {
		page, err := s.lucy.Orders(s.t.Context(), client.OrderFilter{Work: work})
		return err == nil && len(page.Orders) == 1 && page.Orders[0].ID == last.ID
	})
	s.server.kill()
	replayed := s.replayed().Account
	assert.Equal(s.t, sold, s.supplier.Posts())
	for _, theirs := range s.supplier.Orders() {
		assert.Equal(s.t, events.StatusConfirmed, replayed.Orders[theirs.ID].Status)
	}
}

func TestAWriteThatFailsHalfWayLosesNothingAndMendsItself(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("monday")
	s.server.limitFiles(uint64(len(readFile(t, s.path(block)))) + 100)
	s.refusesWork("tuesday")
	assert.Contains(t, s.server.output(), "file too large")
	assert.Equal(t, 1, s.supplier.Posts())

	s.server.limitFiles(math.MaxUint64)
	s.recovers("tuesday", 2)
}

// moveToSmallDisk returns a function that leaves about so many bytes free.
func (s *shop) moveToSmallDisk() (leave func(free int64)) {
	s.t.Helper()
	disk := s.t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=80m"); err != nil {
		s.t.Logf("a disk cannot be mounted (%v), so a limit on file size stands in", err)
		return nil
	}
	s.t.Cleanup(func() { assert.NoError(s.t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s.server.stop()
	require.NoError(s.t, os.CopyFS(filepath.Join(disk, "data"), os.DirFS(s.data)))
	s.data = filepath.Join(disk, "data")
	s.reopen()
	filler, err := os.Create(filepath.Join(disk, "filler"))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = filler.Close() })
	return func(free int64) {
		require.NoError(s.t, filler.Truncate(0))
		for size := int64(broker.FreeSpace(disk)) - free; size > 0 && syscall.Fallocate(int(filler.Fd()), 0, 0, size) != nil; {
			size -= 4096 // the server wrote meanwhile
		}
	}
}

func TestAFullDiskRefusesWorkUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	leave := s.moveToSmallDisk()
	if leave == nil {
		s.server.limitFiles(uint64(len(readFile(t, s.path(block)))))
		s.refusesWork("wednesday")
		s.server.limitFiles(math.MaxUint64)
		s.recovers("wednesday", 1)
		return
	}
	draft := s.propose(tubs("monday", 2))
	arrived, release := s.supplier.Hold()
	sent := s.propose(tubs("tuesday", 1))
	receive(t, "the order is at the supplier", arrived)

	leave(32 << 20)
	s.awaitRefusal("nearly full")
	assert.Contains(t, s.refusesWork("wednesday"), "nearly full")
	release()
	await(t, "the receipt lands", func() bool { return s.order(sent.ID).Status == events.StatusConfirmed })
	assert.Contains(t, s.as("lucy", 0, "revoke", draft.ID), "REVOKED")
	s.as("lucy", 0, "pause")
	s.as("lucy", 0, "resume")
	assert.Contains(t, s.readiness(), "200", "a balancer must still bring it pauses and outcomes")

	leave(0)
	s.awaitRefusal("disk is full")
	s.refusesWork("wednesday")
	assert.Equal(t, events.StatusRevoked, s.order(draft.ID).Status)
	assert.Regexp(t, "503.*disk is full", s.readiness())

	leave(math.MaxInt64)
	assert.Contains(t, s.readiness(), "200")
	s.recovers("wednesday", 2)
}

func TestAStartOnAFullDiskSaysSo(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	leave := s.moveToSmallDisk()
	if leave == nil {
		t.Skip("it needs a disk of its own")
	}
	s.buy("monday")
	s.server.stop()
	leave(0)
	used := s.data
	for _, s.data = range []string{used + "-new", used} {
		assert.Contains(t, s.refusesToStart(), "the disk that holds "+s.data+" is full")
	}
	leave(math.MaxInt64)
	s.reopen()
	s.recovers("tuesday", 2)
}

func TestViewsThatAreLostOnAFullDiskReturnWhenThereIsRoom(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("monday")
	s.server.limitFiles(1)
	require.NoError(t, os.Remove(s.path("views/default.db")))
	await(t, "the views are tried again", func() bool { _, err := os.Stat(s.path("views/default.db")); return err == nil })
	brief, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := s.lucy.Orders(brief, client.OrderFilter{})
	require.Error(t, err)
	s.server.limitFiles(math.MaxUint64)
	s.recovers("tuesday", 2)
}

// readiness returns the status and the body of /readyz.
func (s *shop) readiness() string {
	s.t.Helper()
	response, err := http.Get(s.url + "/readyz")
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.Status + " " + string(body)
}

// awaitRefusal waits until the server has measured the disk again.
func (s *shop) awaitRefusal(text string) {
	s.t.Helper()
	once, err := client.New(s.url, s.tokens["admin"], client.WithRetries(0))
	require.NoError(s.t, err)
	defer once.Close()
	await(s.t, "the server says "+text, func() bool {
		_, err := once.PutRecord(s.t.Context(), "probes", client.Record{Name: rand.Text(), Value: `{}`})
		return err != nil && strings.Contains(err.Error(), text)
	})
}
