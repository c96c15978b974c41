package broker

import (
	"fmt"
	"log/slog"
	"sync/atomic"
)

// serverLog passes on what the embedded server says. It keeps the first fatal
// message, which is the server's only report of a failure to start.
type serverLog struct {
	log   *slog.Logger
	fatal atomic.Pointer[string]
	// full is set when a store has stopped for want of space, which is reported nowhere else.
	full atomic.Bool
}

func (l *serverLog) Fatalf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.fatal.CompareAndSwap(nil, &message)
	l.log.Error(message)
}

func (l *serverLog) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if outOfSpace.MatchString(message) {
		l.full.Store(true)
	}
	l.log.Error(message)
}

func (l *serverLog) Warnf(format string, args ...any)   { l.log.Warn(fmt.Sprintf(format, args...)) }
func (l *serverLog) Noticef(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }
func (l *serverLog) Debugf(format string, args ...any)  { l.log.Debug(fmt.Sprintf(format, args...)) }
func (l *serverLog) Tracef(format string, args ...any)  { l.log.Debug(fmt.Sprintf(format, args...)) }
