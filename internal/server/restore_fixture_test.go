package server_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
)

// backUp returns a backup that has been verified.
func (s *site) backUp() *backup.Backup {
	s.t.Helper()
	var file bytes.Buffer
	require.NoError(s.t, s.Admin.Backup(s.t.Context(), &file))
	verified, err := backup.Verify(s.t.Context(), bytes.NewReader(file.Bytes()), nil)
	require.NoError(s.t, err)
	return verified
}

// restore stops the server, loses its embedded store, and serves from a backup.
func (s *site) restore(from *backup.Backup) {
	s.t.Helper()
	require.NoError(s.t, s.Close())
	require.NoError(s.t, os.RemoveAll(filepath.Join(s.Config.Data, "store")))
	s.Clock.Advance(time.Second)
	_, err := server.Restore(s.t.Context(), s.Config, from)
	require.NoError(s.t, err)
	s.Launch()
	s.Admin, s.lucy, s.buyer = s.As("admin"), s.As("lucy"), s.As("buyer")
}

// restoreBeside loses the log on an outside broker and restores it, with s left running.
func (s *site) restoreBeside(conn *nats.Conn, from *backup.Backup) *site {
	s.t.Helper()
	deleteStream(s.t, conn, "COUNTERSIGN_default")
	config := s.Config
	config.Data = ""
	_, err := server.Restore(s.t.Context(), config, from)
	require.NoError(s.t, err)
	return s.beside()
}

func deleteStream(t testing.TB, conn *nats.Conn, name string) {
	t.Helper()
	_, err := conn.Request("$JS.API.STREAM.DELETE."+name, nil, patience)
	require.NoError(t, err)
}
