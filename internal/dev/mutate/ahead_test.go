package mutate

func init() {
	const ahead, commit = "internal/store/ledger/ahead.go", "internal/store/ledger/commit.go"
	groups = append(groups, group{suite{"internal/store/ledger", "Ahead"}, []mutant{
		{"ahead: watchers wait for a state with no draft", commit, "w.acknowledged = w.ahead.from", "w.keep()"},
		{"ahead: what has landed is not undone", commit, "w.acknowledged = w.ahead.from", ""},
		{"ahead: a draft falls with the commit before", commit, "w.ahead = nil", ""},
		{"ahead: a stop goes first", ahead, "batch[0] != d.first || ", ""},
		{"ahead: an old draft", ahead, " || w.now().Sub(d.time) > maxDraftAge", ""},
		{"ahead: watchers catch up", ahead, "w.inARow >= maxInARow || ", ""},
		{"ahead: watchers catch up in time", ahead, "> maxRun", "> time.Hour"},
		{"ahead: senders take turns", ahead, " || time.Duration(waiting)*w.pace > w.Slice", ""},
		{"ahead: only of orders", ahead, "return !ofAnOrder", "return !ofAnOrder && false"},
		{"ahead: an order is told of once", "internal/store/ledger/watch.go", "w.told[id] = true", ""},
	}})
	groups = append(groups, group{suite{"internal/core/state", "Trim"}, []mutant{
		{"trim: an order that changed is packed again", "internal/core/state/archive.go", "latest != p.order", "latest == nil"},
	}}, group{suite{"streams", "Acknowledgement"}, []mutant{
		{"append: only its own acknowledgement", "streams/ack.go", "answer.Subject == m.Reply", "true"},
		{"append: only a stream's acknowledgement", "streams/ack.go", ` || ack.Stream == ""`, ""},
	}})
	const linger = "internal/store/ledger/linger.go"
	groups = append(groups, group{suite{"internal/store/ledger", "Linger"}, []mutant{
		{"linger: at all", "internal/store/ledger/loop.go", "batch = l.writer.linger(batch)", ""},
		{"linger: not for a receiver", linger, " || d.toSend", ""},
		{"linger: not for a few", linger, "want < lingerFrom || ", ""},
	}})
}
