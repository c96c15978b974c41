package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// nameFile keeps the name of a call that the service may send itself, until the
// model has been told its outcome. Attaching joins no such order, and a retry
// has a new tool_use_id, so without the old name it would be bought again.
type nameFile string

// keptName returns the file for an intent, and the name in it, if any.
func keptName(intent client.Intent) (nameFile, string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", err
	}
	directory := filepath.Join(cache, "countersign", "calls")
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return "", "", err
	}
	path := filepath.Join(directory, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", intent.Work, intent.Tool, intent.Arguments))))
	name, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return nameFile(path), string(name), err
}

// keep replaces the file whole, since another hook may be reading it.
func (f nameFile) keep(name string) error {
	next := fmt.Sprintf("%s.%d", f, os.Getpid())
	if err := os.WriteFile(next, []byte(name), 0o600); err != nil {
		return err
	}
	return os.Rename(next, string(f))
}

// forget may fail: the next such call is then told the old outcome, and not sent.
func (f nameFile) forget() { _ = os.Remove(string(f)) }

// sentError denies a call that the service sends itself, and says how it stands.
type sentError struct {
	message string
	closed  bool
	name    nameFile
}

func (e *sentError) Error() string { return e.message }

// acquire claims an intent, under the name of an earlier try whose outcome is untold.
func (h *Hook) acquire(ctx context.Context, intent client.Intent, patientUntil time.Time, onWait func(client.Order)) (*client.Permit, error) {
	file, kept, err := keptName(intent)
	if err != nil {
		return nil, fmt.Errorf("the call's name cannot be kept for a retry: %w; make the user's cache directory writable", err)
	}
	options := func() []client.RunOption {
		return []client.RunOption{client.WithPatience(time.Until(patientUntil)), client.OnWait(onWait)}
	}
	own := intent.Call
	intent.Call = cmp.Or(kept, own)
	permit, err := h.Client.Acquire(ctx, intent, options()...)
	if intent.Call != own && errors.Is(err, client.ErrAlreadyClaimed) {
		file.forget() // it has no destination after all, so attaching guards it
		intent.Call = own
		permit, err = h.Client.Acquire(ctx, intent, options()...)
	}
	switch sent, ok := errors.AsType[*client.DestinationError](err); {
	case ok:
		unkept := file.keep(intent.Call)
		onWait(sent.Order)
		told := h.awaitSending(ctx, intent, sent.Order, options())
		if told.name = file; unkept != nil && !told.closed {
			told.message = fmt.Sprintf("Pending: Countersign sends this call itself. Do not repeat it, or it would be sent twice (%v). See %s for the outcome.", unkept, sent.Order.URL)
		}
		return nil, told
	case err == nil, errors.As(err, new(*client.PendingError)), errors.As(err, new(*client.NotRunError)):
		file.forget()
	case !refused(err):
		return nil, errors.Join(err, file.keep(intent.Call)) // the proposal may have landed
	}
	return permit, err
}

func refused(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError
}

func (h *Hook) awaitSending(ctx context.Context, intent client.Intent, proposed client.Order, options []client.RunOption) *sentError {
	order, err := h.Client.Run(ctx, intent, func(context.Context, events.JSON) (client.Result, error) {
		return client.Result{}, client.NoEffect(errors.New("the tool has just lost its destination"))
	}, options...)
	switch {
	case err == nil:
		return &sentError{message: describeSent(order), closed: true}
	case errors.As(err, new(*client.NotRunError)):
		return &sentError{message: err.Error(), closed: true}
	case errors.As(err, new(*client.PendingError)):
		return &sentError{message: err.Error()}
	}
	return &sentError{message: fmt.Sprintf("Pending: Countersign sends this call itself, and its outcome is not known yet. See %s for the order. "+
		"Make the same call again later, and it joins this order.", proposed.URL)}
}

func describeSent(order client.Order) string {
	told := fmt.Sprintf("Done: Countersign itself sent this call to %s, and order %s is CONFIRMED. "+
		"It is blocked here only so that it does not run twice. Do not repeat it, or do it another way.", order.Destination, order.ID)
	if order.EditedBy != "" {
		told += fmt.Sprintf(" %s edited it, so it was sent with these arguments, not yours: %s", order.EditedBy, order.Arguments)
	}
	if order.Receipt != "" {
		told += " Receipt: " + string(order.Receipt)
	}
	return told
}
