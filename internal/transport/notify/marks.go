package notify

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// marks is a set of names that lasts over restarts. A name holds no dot or space.
type marks struct {
	store *store
	// prefix ends in a dot.
	prefix string
	// has is nil until it is loaded.
	has map[string]bool
}

func (m *marks) load(ctx context.Context) error {
	if m.has != nil {
		return nil
	}
	keys, err := m.store.keys(ctx, m.prefix)
	if err != nil {
		return err
	}
	m.has = map[string]bool{}
	for _, key := range keys {
		m.has[strings.TrimPrefix(key, m.prefix)] = true
	}
	return nil
}

// set adds or removes a name. What cannot be stored is remembered all the same, until a restart.
func (m *marks) set(ctx context.Context, name string, member bool) error {
	if err := m.load(ctx); err != nil || m.has[name] == member {
		return err
	}
	if member {
		m.has[name] = true
		return m.store.put(ctx, m.prefix+name, true)
	}
	delete(m.has, name)
	return m.store.remove(ctx, m.prefix+name)
}

// others lists the names that are not among some.
func (m *marks) others(ctx context.Context, some map[string]bool) ([]string, error) {
	err := m.load(ctx)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.has)), func(name string) bool { return some[name] }), err
}

// keepOnly removes the names that are not among some.
func (m *marks) keepOnly(ctx context.Context, some map[string]bool) error {
	others, err := m.others(ctx, some)
	for _, name := range others {
		if err == nil {
			err = m.set(ctx, name, false)
		}
	}
	return err
}
