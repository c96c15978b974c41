package cli

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/tools/importer"
)

func watchCommand() *cobra.Command {
	command := &cobra.Command{Use: "watch", Short: "Tell what happens as it happens, until Ctrl-C", Args: takes()}
	after := command.Flags().String("after", "", "begin after the event with this `ID`, or 0 for the start (default: now)")
	return calling(command, func(s *session, _ []string) error {
		ctx, stop := untilSignal(s.ctx)
		defer stop()
		if err := s.watch(ctx, *after); ctx.Err() == nil {
			return err
		}
		return nil
	})
}

// watcher follows the log from the last event that it printed.
type watcher struct {
	*session
	currency events.Currency
	// rules gives orders their titles, and is nil if the policy cannot be read.
	rules  *policy.Policy
	last   string
	broken bool
}

// watch turns "now" into a place in the log first, so that nothing is missed
// if the stream breaks before its first event.
func (s *session) watch(ctx context.Context, after string) error {
	budget, err := s.api.Budget(ctx)
	if err != nil {
		return err
	}
	w := watcher{session: s, currency: events.Currency(budget.Currency), last: cmp.Or(after, strconv.FormatUint(budget.Sequence, 10))}
	if source, _, err := s.api.Policy(ctx); err == nil {
		w.rules, _ = policy.Parse(source)
	}
	s.remarkOnObserving(budget)
	s.remark(line("Watching. Ctrl-C stops."))
	for ctx.Err() == nil {
		if err := w.follow(ctx); err != nil {
			return err
		}
		concurrent.Sleep(ctx, time.Second/2+rand.N(time.Second)) // at random, so that watchers part
	}
	return nil
}

// follow returns nil for a break that is worth another try.
func (w *watcher) follow(ctx context.Context) error {
	if w.broken {
		if _, err := w.api.Budget(ctx); err == nil {
			w.broken = false
			w.alert(line("Connected again."))
		}
	}
	for event, err := range w.api.Events(ctx, w.last) {
		if err != nil {
			return w.interrupted(ctx, err)
		}
		if err := w.print(event, w.tell(event, screenOf(w.stdout))); err != nil {
			return err
		}
		w.last = event.ID
	}
	return nil
}

func (w *watcher) interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil || !importer.MayPass(err) {
		return err
	}
	if !w.broken {
		w.broken = true
		w.alert(line("The connection broke. Trying again, to go on after event %s.", w.last))
	}
	return nil
}

// tell shows an event that this release does not know as its type and data.
func (w *watcher) tell(event client.Event, on screen) text {
	label := fmt.Sprintf("%s  %-7s", moment(event.Time), event.ID)
	if on.width > 0 {
		label = event.Time.Local().Format("Jan _2 15:04:05")
	}
	typed, err := events.Decode(event.Type, event.Data)
	if err != nil {
		return on.hanging(label, event.Type+" "+string(event.Data), "")
	}
	switch e := typed.(type) {
	case events.PolicySet:
		w.rules, _ = policy.Parse([]byte(e.Source))
	case events.Proposed:
		e.Description = w.rules.Title(&e)
		typed = e
	}
	sentence := eventtext.Tell(typed, w.currency)
	if about, ok := typed.(events.OrderEvent); ok {
		sentence = "Order " + shortID(about.OrderID()) + ": " + sentence
	}
	return on.hanging(label, sentence, eventInk(typed))
}

func eventInk(event events.Event) ink {
	switch e := event.(type) {
	case events.Proposed, events.Paused:
		return yellow
	case events.Settled:
		return statusInk[e.Status]
	case events.Uncertain, events.Contradicted:
		return red
	}
	return ""
}
