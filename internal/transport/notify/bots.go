package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

var errTokenChanged = errors.New("the bot's token has changed")

// claimBot keeps a bot's token for the first account that named it, for as long as
// that one does. Telegram and Slack give each answer to just one of those who listen.
func (n *Notifier) claimBot(ctx context.Context, kind, token string) error {
	owners, err := openStore(ctx, n.Conn, "COUNTERSIGN_BOTS", n.Replicas)
	if err != nil {
		return err
	}
	key, owner := fingerprint(token), ""
	revision, err := owners.get(ctx, key, &owner)
	if err != nil || owner == n.Account {
		return err
	}
	if owner != "" {
		if err := n.checkLetGo(ctx, owner, kind, token); err != nil {
			return err
		}
	}
	_, err = owners.swap(ctx, key, n.Account, revision)
	return err
}

func (n *Notifier) checkLetGo(ctx context.Context, owner, kind, token string) error {
	source, err := n.Service.Notifications(ctx, owner)
	if err != nil {
		return fmt.Errorf("the bot belongs to the account %s, which cannot be read: %w", owner, err)
	}
	mayBeToken := func(secret string) bool {
		value, err := n.Secrets(owner).Header(secret)
		return err != nil || value == token
	}
	for _, channel := range source.Channels() {
		if channel.Kind == kind && slices.ContainsFunc([]string{channel.Address, channel.Secret}, mayBeToken) {
			return misconfigured(errors.New("another account already uses this bot, so this account does not; give each account a bot of its own"))
		}
	}
	return nil
}

// secretIs reports whether a secret still has a value.
func (n *Notifier) secretIs(secret, value string) bool {
	now, err := n.Secrets(n.Account).Header(secret)
	return err == nil && now == value
}
