package natsapi_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/internal/store/broker"
)

func TestTheManualsUsersCanRestoreALogAndWriteToIt(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../../docs/operations/backup.md")
	require.NoError(t, err)
	restorer := strings.Replace(regexp.MustCompile("(?s)```conf\n(.*?)```").FindStringSubmatch(string(manual))[1], "$RESTORER_PASSWORD", password, 1)
	s := outside(t, strings.Replace(documentedConfig(t), "{user: executor,", restorer+"{user: executor,", 1))
	var file bytes.Buffer
	require.NoError(t, s.Admin.Backup(t.Context(), &file))
	saved, err := backup.Verify(t.Context(), bytes.NewReader(file.Bytes()), nil)
	require.NoError(t, err)
	require.NoError(t, s.Close())

	restoring := s.Config
	restoring.NATS = userURL("restorer", s.address)
	conn, err := broker.Connect(restoring.NATS, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Request("$JS.API.STREAM.DELETE.COUNTERSIGN_default", nil, patience)
	require.NoError(t, err)
	_, err = server.Restore(t.Context(), restoring, saved)
	require.NoError(t, err)

	s.Launch()
	token, err := os.ReadFile(filepath.Join(s.Config.Data, "admin.token"))
	require.NoError(t, err)
	s.token(s.With(strings.TrimSpace(string(token))), "later", events.Agent)
}
