package notify

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzButton(f *testing.F) {
	for _, digit := range []string{"0", "7", "f"} {
		f.Add(button("", shown{effect: "authorizes"}.button(), card{id: strings.Repeat(digit, 32), digest: strings.Repeat(digit, 64)}).CallbackData)
	}
	f.Add("D")
	f.Add("A" + strings.Repeat("z", 63))
	f.Fuzz(func(t *testing.T, data string) {
		action, order, digest, ok := unpack(data)
		if !ok {
			return
		}
		require.Regexp(t, `^[0-9a-f]{32} [0-9a-f]{64}$`, order+" "+digest)
		packed := button("", action, card{id: order, digest: digest}).CallbackData
		require.LessOrEqual(t, len(packed), 64)
		sameAction, sameOrder, sameDigest, _ := unpack(packed)
		require.Equal(t, []string{action, order, digest}, []string{sameAction, sameOrder, sameDigest})
	})
}
