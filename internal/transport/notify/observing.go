package notify

import "context"

// observingKey is the key of what an audience has heard of observing.
const observingKey = "account.observing"

// catchUpOnObserving says when observing starts, changes and ends, since
// meanwhile a quiet chat does not mean that nothing is happening.
func (a *audience) catchUpOnObserving(ctx context.Context) error {
	_, err := a.retrier.deliverOrDrop(ctx, func() error { return a.updateObserving(ctx) })
	return err
}

func (a *audience) updateObserving(ctx context.Context) error {
	was, err := a.recall(ctx, observingKey)
	if err != nil {
		return err
	}
	observing, err := a.source.Observing(ctx)
	if err != nil {
		return err
	}
	c, now := card{title: "Observing has ended. The rules ask and deny again."}, told{}
	if observing != nil {
		c = card{title: "OBSERVING: the rules ask nobody and stop nothing.", summary: quote("Detail", observing.Detail)}
		now.Shown = c.fingerprint()
	}
	if now == was {
		return nil
	}
	if _, err := a.channel.send(ctx, "", c); err != nil {
		return err
	}
	return a.remember(ctx, observingKey, was, now, false, nil)
}
