package streams

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

func newConfig(account string, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        streamName(account),
		Description: "The log of the Countersign account " + account,
		Subjects:    []string{subjectName(account)},
		Storage:     jetstream.FileStorage,
		Replicas:    replicas,
		Discard:     jetstream.DiscardNew,
		DenyDelete:  true,
		DenyPurge:   true,
	}
}

// checkConfig names every setting that must change, as the broker spells it.
func checkConfig(account string, c jetstream.StreamConfig) error {
	if slices.Contains(c.Subjects, "countersign.restore."+account) {
		return fmt.Errorf("the restore of stream %s has not finished; wait for `countersign restore`, or run it again", streamName(account))
	}
	var changes []string
	require := func(holds bool, change string) {
		if !holds {
			changes = append(changes, change)
		}
	}
	restored := isRestored(account, c)
	require(restored || slices.Equal(c.Subjects, []string{subjectName(account)}), "set subjects to "+subjectName(account)+" alone")
	require(c.Storage == jetstream.FileStorage, "set storage to file")
	require(c.PersistMode == jetstream.DefaultPersistMode, "set persist_mode to default")
	require(c.Retention == jetstream.LimitsPolicy, "set retention to limits")
	require(c.Discard == jetstream.DiscardNew, "set discard to new")
	require(c.MaxAge == 0, "remove max_age")
	require(c.MaxMsgs <= 0, "remove max_msgs")
	require(c.MaxMsgsPerSubject <= 0, "remove max_msgs_per_subject")
	require(c.MaxBytes <= 0, "remove max_bytes")
	require(c.MaxMsgSize <= 0 || c.MaxMsgSize >= minPayload, "remove max_msg_size")
	require(c.FirstSeq <= 1, "remove first_seq")
	require(restored || c.SubjectTransform == nil, "remove subject_transform")
	require(c.Mirror == nil, "remove mirror")
	require(len(c.Sources) == 0, "remove sources")
	require(c.SubjectDeleteMarkerTTL == 0, "remove subject_delete_marker_ttl")
	require(!c.AllowMsgTTL, "turn off allow_msg_ttl")
	require(!c.AllowRollup, "turn off allow_rollup_hdrs")
	require(!c.AllowMsgCounter, "turn off allow_msg_counter")
	require(!c.AllowMsgSchedules, "turn off allow_msg_schedules")
	require(!c.AllowDirect, "turn off allow_direct")
	require(!c.NoAck, "turn off no_ack")
	require(c.DenyDelete, "turn on deny_delete")
	require(c.DenyPurge, "turn on deny_purge")
	if len(changes) > 0 {
		return fmt.Errorf("stream %s cannot keep a log safely; %s", streamName(account), strings.Join(changes, ", "))
	}
	return nil
}
