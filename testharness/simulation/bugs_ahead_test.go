package simulation

func init() {
	const commit = "internal/store/ledger/commit.go"
	bugs = append(bugs,
		bug{name: "ahead: a draft outlives the commit that it rested on", file: commit, right: "w.ahead = nil", wrong: "", violation: "."},
		bug{name: "ahead: a failure undoes the commit before", file: commit, right: "w.acknowledged = w.ahead.from", wrong: "", violation: "."},
	)
}
