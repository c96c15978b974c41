package mutate

func init() {
	const keys, ring, loop, rotate = "events/keys.go", "internal/store/keyring/keyring.go", "internal/store/ledger/key.go", "internal/server/rotate.go"
	groups = append(groups, group{suite{"events", "Rotation"}, []mutant{
		{"keys: the old key ends", keys, "c.PublicKey, c.Wrapped = e.PublicKey, e.Wrapped", "c.Wrapped = e.Wrapped"},
		{"keys: a rotation is alone", keys, "case !alone:", "case !alone && false:"},
		{"keys: the new key signs", keys, "case !signedBy(e.PublicKey,", "case false && !signedBy(e.PublicKey,"},
		{"keys: the proof is of this log", keys, "c.Account, c.Hash, Hash(wrapped)", `c.Account, "", Hash(wrapped)`},
		{"keys: no key comes back", keys, "case c.has(e.PublicKey):", "case false:"},
	}}, group{suite{"replay", "ChainOfKeys"}, []mutant{
		{"keys: what was read ahead", "replay/verify.go", "!e.key.Equal(v.chain.PublicKey)", "false"},
		{"keys: the auditor's key", "replay/verify.go", "v.chain.CheckTrusted(); err != nil", "v.chain.CheckTrusted(); false"},
		{"keys: a rebuild's key", "replay/replay.go", "result.Chain.CheckTrusted(); err != nil", "result.Chain.CheckTrusted(); false"},
	}}, group{suite{"internal/store/keyring", "Key"}, []mutant{
		{"keys: new sign-ins and draws", ring, "k.current.seal(purpose, text)", "k.first.seal(purpose, text)"},
		{"keys: new encryption", ring, "k.current.cipher.Seal", "k.first.cipher.Seal"},
		{"keys: hashes stay", ring, "k.first.sum(", "k.current.sum("},
	}}, group{suite{"internal/server", "Rotation|OldKey"}, []mutant{
		{"keys: a process with the old key stops", loop, "if w.chain.Replaced(w.chain.Trusted) {", "if false {"},
		{"keys: a loop needs the log's key", loop, "w.chain.CheckTrusted(); err != nil", "w.chain.CheckTrusted(); false"},
		{"keys: the views need a key of the log", "internal/store/projector/follow.go", "err != nil && f.folder.chain.Sequence >= f.end", "err != nil && false"},
		{"keys: a restore hands the log on", "internal/store/backup/restore.go", "key.Equal(to.Keys.Current())", "true"},
		{"keys: an old claim token burns nothing", "internal/core/decide/claim.go", "!c.Outdated(order.Claim)", "true"},
		{"keys: one rotation at a time", rotate, "lock.TryLock(); !held", "lock.TryLock(); !held && false"},
	}}, group{suite{"internal/dev/compat", "KilledAtAnyStep"}, []mutant{
		{"keys: the default is last", rotate, "append(ledgers, listing)", "slices.Insert(ledgers, 0, listing)"},
		{"keys: a second run finishes the first", rotate, "r.Resumed = slices.ContainsFunc(ledgers, behind)", "r.Resumed = false"},
	}})
}
