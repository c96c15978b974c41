package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// revokedFile lists, outside the broker's store, the id of each credential that
// was revoked or replaced. A backup brings back those that ended after it, and the
// list is how a server knows to end them again.
type revokedFile struct {
	path  string
	ids   []string
	known map[string]bool
}

var wellFormedIDs = regexp.MustCompile(`\A(?:[0-9a-f]{16}(?:-replaced)?\r?\n)+\z`)

// replacedMark follows the id of a credential that was replaced.
const replacedMark = "-replaced"

// endAgain is the events that end what a restore brought back.
func (f *revokedFile) endAgain(s *decide.State) []events.Event {
	var revoked, replaced []string
	for _, line := range f.ids {
		if id, marked := strings.CutSuffix(line, replacedMark); !marked {
			revoked = append(revoked, id)
		} else if !f.known[id] {
			replaced = append(replaced, id)
		}
	}
	return append(decide.RevokeAgain(s, revoked), decide.RevokeReplaced(s, replaced)...)
}

func readRevoked(path string) (*revokedFile, error) {
	f := &revokedFile{path: path, known: map[string]bool{}}
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case !wellFormedIDs.Match(data):
		return nil, fmt.Errorf("%s is damaged; delete it, and if the log has been restored check `countersign token list` for tokens that should be revoked", path)
	}
	for id := range strings.FieldsSeq(string(data)) {
		f.ids, f.known[id] = append(f.ids, id), true
	}
	return f, nil
}

// add writes the file if any of the ids is new.
func (f *revokedFile) add(ids []string) error {
	before := len(f.ids)
	for _, id := range ids {
		if !f.known[id] {
			f.ids, f.known[id] = append(f.ids, id), true
		}
	}
	if len(f.ids) == before {
		return nil
	}
	return atomicfile.Write(f.path, []byte(strings.Join(f.ids, "\n")+"\n"))
}

// keepRevoked revokes again what a restore brought back, and from then on lists
// each revocation before its caller is answered. Call it before the account is served.
func (n *node) keepRevoked(ctx context.Context, account string, l *ledger.Ledger) error {
	file, err := readRevoked(filepath.Join(n.Data, account+".revoked"))
	if err != nil {
		return err
	}
	note := func(ids []string) {
		if err := file.add(ids); err != nil {
			n.Log.Error("ALARM: a revocation cannot be listed in the data directory, so a restore would bring the token back", "account", account, "error", err)
		}
	}
	l.Watch(func(_ *decide.State, list []events.Event) { note(revokedIn(list)) })
	var returned []events.Event
	if _, err := l.Read(ctx, func(s *decide.State) error {
		note(revokedBy(s)) // while this server was not running
		returned = file.endAgain(s)
		return nil
	}); err != nil || len(returned) == 0 {
		return err
	}
	n.Log.Warn("revoking again the tokens that a restore brought back", "account", account, "tokens", len(returned))
	_, err = l.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return file.endAgain(s), nil }})
	return err
}

func revokedIn(list []events.Event) (ids []string) {
	for _, event := range list {
		if e, ok := event.(events.TokenRevoked); ok {
			ids = append(ids, e.ID)
		} else if e, ok := event.(events.TokenIssued); ok && e.Replaces != "" {
			ids = append(ids, e.Replaces+replacedMark)
		}
	}
	return ids
}

func revokedBy(s *decide.State) (ids []string) {
	for _, credential := range s.Credentials() {
		if !credential.Live() {
			ids = append(ids, credential.ID)
		} else if credential.ReplacedBy != "" {
			ids = append(ids, credential.ID+replacedMark)
		}
	}
	return ids
}
