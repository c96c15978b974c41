package vault

import "context"

// Sealed returns what is stored under a handle, still encrypted, or nil.
func (v *Vault) Sealed(ctx context.Context, handle string) ([]byte, error) {
	message, err := v.store.get(ctx, handle)
	if message == nil {
		return nil, err
	}
	return message.Data, nil
}

// PutSealed puts back what [Vault.Sealed] returned, unless it is still there.
func (v *Vault) PutSealed(ctx context.Context, handle string, sealed []byte) error {
	if kept, err := v.Sealed(ctx, handle); err != nil || kept != nil {
		return err
	}
	return v.store.put(ctx, handle, sealed)
}
