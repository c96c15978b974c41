package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"1h30m", "2w", ".5d", "0s", "-1s", "+1µs", "99999999999999w", "2562047h47m16s1s", "1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDuration(text)
		if want, notGo := time.ParseDuration(text); notGo == nil && want > 0 {
			require.Equal(t, want, got, "%v", err)
		}
		require.Equal(t, err == nil, got > 0)
	})
}
