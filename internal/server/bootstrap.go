package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/streams"
)

// firstPolicy reads --policy, or makes the starter.
func firstPolicy(config Config) (*policy.Policy, error) {
	if config.PolicyFile == "" {
		return policy.Parse(policy.Starter(config.Admin))
	}
	file, err := os.ReadFile(config.PolicyFile)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	parsed, err := policy.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.PolicyFile, err)
	}
	return parsed, nil
}

// defaultLog opens the default account's stream and loads the key. It makes
// either only where this directory has never known a log.
func (n *node) defaultLog(ctx context.Context) (*streams.Log, error) {
	head, err := n.headFile(defaultAccount).read()
	if err != nil {
		return nil, err
	}
	log, err := streams.Open(ctx, n.conn, defaultAccount)
	missing := errors.Is(err, streams.ErrNoLog)
	switch {
	case missing && head.Sequence > 0:
		return nil, fmt.Errorf("the log is missing from the broker, though it once reached sequence %d; put the store back or use `countersign restore`, or use a new --data directory to start afresh", head.Sequence)
	case err != nil && !missing:
		return nil, err
	}
	if _, err := os.Stat(n.keyPath()); missing && n.KeyFile == "" && errors.Is(err, fs.ErrNotExist) {
		if _, err := NewKey(n.keyPath()); err != nil {
			return nil, err
		}
	}
	if n.keys, err = readKeys(n.keyPath()); err != nil || !missing {
		return log, err
	}
	return streams.Create(ctx, n.conn, defaultAccount, n.Replicas)
}

// openDefault opens the default account if its log is empty, and otherwise
// only says whether --policy differs from what is installed.
func (n *node) openDefault(ctx context.Context, l *ledger.Ledger, first *policy.Policy) error {
	var installed events.PolicySet
	if _, err := l.Read(ctx, func(s *decide.State) error { installed = s.Policy; return nil }); err != nil {
		return err
	}
	if installed.Version == 0 {
		return n.openWithAdmin(ctx, l, first)
	}
	if n.PolicyFile != "" && installed.Source != first.Source {
		n.Log.Warn("the policy file differs from the installed policy, which stays in force; install it with `countersign policy apply`", "file", n.PolicyFile)
	}
	return nil
}

// openWithAdmin writes the token before the commit, so that no crash can
// leave an account that nobody can enter.
func (n *node) openWithAdmin(ctx context.Context, l *ledger.Ledger, first *policy.Policy) error {
	path := filepath.Join(n.Data, "admin.token")
	secret, admin := service.NewToken(defaultAccount, n.Admin, events.Admin)
	if err := atomicfile.Write(path, []byte(secret+"\n")); err != nil {
		return err
	}
	_, err := l.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		return decide.Open(s, n.keys.Public(), first, admin)
	}})
	if refusal.CodeOf(err) == refusal.NotEligible {
		n.Log.Info("another server opened the account first, and has the admin's token")
		return os.Remove(path)
	}
	if err != nil {
		return err
	}
	n.firstToken = secret
	n.Log.Info("opened the account", "account", defaultAccount, "admin", n.Admin, "token_file", path)
	if !slices.Contains(first.Limits.Operators, n.Admin) {
		n.Log.Info("the admin is not among the policy's operators and so cannot approve; invite one on the inbox's page People, or make a token with `countersign token create NAME --role operator`")
	}
	return nil
}

// FirstLink returns a link that signs the first admin in, if this start opened the account.
func (s *Server) FirstLink(ctx context.Context) (string, error) {
	if s.node.firstToken == "" {
		return "", nil
	}
	admin, err := s.service.Identify(ctx, s.node.firstToken)
	if err != nil {
		return "", err
	}
	link, err := admin.Login(ctx)
	return link.URL, err
}

// RecoverAdmin makes an admin token named config.Admin for config.Account, on the
// authority of the signing key. It needs NATS and KeyFile, or the Data of a
// stopped server.
func RecoverAdmin(ctx context.Context, config Config) (string, error) {
	if config.NATS != "" {
		if config.Data = ""; config.KeyFile == "" {
			return "", errNoKey
		}
	} else if config.Data == "" {
		return "", errors.New("give --data, the directory of a stopped server, or --nats and --key")
	}
	n, err := newSigningNode(config)
	if err != nil {
		return "", err
	}
	defer n.close()
	if err := n.requireSynced(ctx); err != nil {
		return "", err
	}
	l, err := n.startNamed(ctx, n.Account)
	if err != nil {
		return "", err
	}
	secret, admin := service.NewToken(n.Account, n.Admin, events.Admin)
	if _, err = l.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return decide.Recover(s, admin) }}); err != nil {
		return "", err
	}
	return secret, nil
}

// startNamed runs the commit loop of the default account, or of one that it lists.
func (n *node) startNamed(ctx context.Context, account string) (*ledger.Ledger, error) {
	log, err := streams.Open(ctx, n.conn, defaultAccount)
	if err != nil {
		return nil, err
	}
	l, err := n.startLedger(ctx, defaultAccount, log)
	if err != nil || account == defaultAccount {
		return l, err
	}
	if listed, err := ledger.Get(ctx, l, func(s *decide.State) bool { return decide.Lists(s, account) }); err != nil {
		return nil, err
	} else if !listed {
		return nil, refusal.New(refusal.NotFound, "There is no account %.40q. See `countersign account list`.", account)
	}
	if _, l, err = n.startListed(ctx, account); err != nil {
		return nil, fmt.Errorf("account %s: %w", account, err)
	}
	return l, nil
}
