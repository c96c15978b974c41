// Package concurrent is the few ways in which goroutines here wait, hand over and stop.
package concurrent

import (
	"context"
	"sync"
	"time"
)

// Sleep reports whether it waited the whole time before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Send reports whether a channel took a value before ctx ended.
func Send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

// Offer reports whether a channel took a value at once. It never blocks.
func Offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}

// Spawn starts a job. stop ends its context, and waits for it.
func Spawn(ctx context.Context, job func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
