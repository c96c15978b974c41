package projector

// Reached is the sequence up to which the views can be read now.
func (v *Views) Reached() uint64 {
	v.gate.mu.Lock()
	defer v.gate.mu.Unlock()
	return v.gate.reached
}

// StoredHash is the hash of the last commit in the file, as it was opened. Call it before [Views.Run].
func (v *Views) StoredHash() string { return v.store.saved.chain.Hash }
