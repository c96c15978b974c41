package streams

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrRestored means that the log was restored from a backup after it was
// opened. The broker stores nothing more from that [Log], at any sequence.
//
// Of what the broker can expect of an append, the sequence says nothing of
// whose history came before, and the last message's id is forgotten over a
// restart and lost to any stray. So each restore gives the stream a subject to
// listen on that nobody knew before, and only [Open] learns it. A permission for
// countersign.log.* covers that subject too.
var ErrRestored = errors.New("the log was restored from a backup after this process opened it; restart the process")

// RestoredConfig is the configuration for a stream that has been filled from a
// backup. Each call gives another subject to append on.
func RestoredConfig(account string, replicas int) jetstream.StreamConfig {
	config, inbound := newConfig(account, replicas), restoredPrefix(account)+rand.Text()
	config.Subjects = []string{inbound}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: inbound, Destination: subjectName(account)}
	return config
}

// restoredPrefix ends in a character that no account's name has.
func restoredPrefix(account string) string { return subjectName(account) + "_" }

func isRestored(account string, c jetstream.StreamConfig) bool {
	if len(c.Subjects) != 1 || c.SubjectTransform == nil {
		return false
	}
	mark, found := strings.CutPrefix(c.Subjects[0], restoredPrefix(account))
	return found && !strings.Contains(mark, ".") &&
		*c.SubjectTransform == jetstream.SubjectTransformConfig{Source: c.Subjects[0], Destination: subjectName(account)}
}

func (l *Log) wasRestored(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout/10) // with no leader nobody answers, and the append has to be tried again
	defer cancel()
	_, err := l.Last(ctx)
	return errors.Is(err, ErrRestored)
}
