// Package vault keeps the values of private arguments, which must stay out of
// the log because nothing can be erased from there. The log holds keyed hashes
// and a handle. The values wait, encrypted, in a stream of the account's own
// until their order closes. A second stream keeps receivers' answers, encrypted
// too, for as long as the policy says.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/projections"
)

// MaxBytes bounds one order's private values, as a JSON object, so that they
// fit one message of the broker.
const MaxBytes = 1000 << 10

// ErrMissing means that an order's values are gone, or are not the ones that
// it was proposed with.
var ErrMissing = errors.New("the private values are no longer kept")

// Vault is one account's private values. It is safe for concurrent use.
type Vault struct {
	store, results *store
	keys           *keyring.Keyring
	added          chan struct{} // signals that doomed has grown

	mu     sync.Mutex
	doomed map[string]struct{} // the handles to erase
}

// New does no I/O: the stream is made by the first [Vault.Put]. With no keys,
// the vault only moves values that are sealed.
func New(nc *nats.Conn, account string, keys *keyring.Keyring, replicas int) *Vault {
	return &Vault{store: newStore(nc, account, replicas), results: newResultStore(nc, account, replicas), keys: keys, added: make(chan struct{}, 1), doomed: map[string]struct{}{}}
}

// Put stores values durably under a new handle, for one order to name.
func (v *Vault) Put(ctx context.Context, values map[string]events.JSON) (handle string, err error) {
	plain, err := json.Marshal(values)
	if err != nil {
		return "", refusal.New(refusal.InvalidArguments, "A private argument is not valid JSON. Send well-formed JSON in UTF-8.")
	}
	if len(plain) > MaxBytes {
		return "", refusal.New(refusal.TooLarge, "The private arguments take %d bytes, and the limit is %d. Send less, or a reference to the content.", len(plain), MaxBytes)
	}
	handle = rand.Text()
	if err := v.store.put(ctx, handle, v.keys.Encrypt(plain, handle)); err != nil {
		v.Erase(handle) // it may have been stored all the same
		return "", refusal.New(refusal.Unavailable, "The private arguments could not be stored (%v). Nothing was changed. Try again in a moment.", err)
	}
	return handle, nil
}

// Values returns an order's private values by name, each checked against its
// hash. It fails with [ErrMissing], or with a refusal if it cannot tell.
func (v *Vault) Values(ctx context.Context, order *projections.Order) (map[string]events.JSON, error) {
	if order.Private.IsZero() {
		return nil, nil
	}
	stored, err := v.open(ctx, order.Vault)
	if err != nil {
		return nil, err
	}
	var hashes map[string]events.JSON
	if json.Unmarshal([]byte(order.Arguments), &hashes) != nil {
		return nil, ErrMissing // a trimmed order has no arguments
	}
	values := make(map[string]events.JSON, len(order.Private.Names))
	for _, name := range order.Private.Names {
		value, found := stored[name]
		if !found || !events.StandsFor(hashes[name], v.keys.Hash(value)) {
			return nil, ErrMissing
		}
		values[name] = value
	}
	return values, nil
}

func (v *Vault) open(ctx context.Context, handle string) (map[string]events.JSON, error) {
	message, err := v.store.get(ctx, handle)
	if err != nil {
		return nil, refusal.New(refusal.Unavailable, "The private arguments could not be read (%v). Try again in a moment.", err)
	}
	if message == nil {
		return nil, ErrMissing
	}
	var values map[string]events.JSON
	plain, err := v.keys.Decrypt(message.Data, handle)
	if err != nil || json.Unmarshal(plain, &values) != nil {
		return nil, ErrMissing
	}
	return values, nil
}

// Reveal returns an order's arguments with the real values. It does no I/O
// when none is private.
func (v *Vault) Reveal(ctx context.Context, order *projections.Order) (events.JSON, error) {
	values, err := v.Values(ctx, order)
	if err != nil {
		return "", err
	}
	return Substitute(order.Arguments, values)
}

// Substitute returns a canonical object with those of its members that values
// names replaced. It adds none.
func Substitute(object events.JSON, values map[string]events.JSON) (events.JSON, error) {
	if len(values) == 0 {
		return object, nil
	}
	var members map[string]events.JSON
	if err := json.Unmarshal([]byte(object), &members); err != nil {
		return "", fmt.Errorf("the arguments are not an object: %w", err)
	}
	for name, value := range values {
		if _, found := members[name]; found {
			members[name] = value
		}
	}
	whole, err := json.Marshal(members)
	if err != nil {
		return "", errors.New("a private value is not valid JSON") // the encoder's own words could quote it
	}
	return events.Canonical(whole)
}
