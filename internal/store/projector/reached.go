package projector

// Reached is the sequence up to which the views can be read now.
func (v *Views) Reached() uint64 {
	v.gate.mu.Lock()
	defer v.gate.mu.Unlock()
	return v.gate.reached
}
