package secrets

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseFile(f *testing.F) {
	for _, seed := range []string{"A=1\nexport B = 'x y' # note\r\nC=\"a\\\"b\"", `A="open`, "A=a #b", `\$`, "\xff=\x00"} {
		f.Add(seed)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, found := range parseFile(text) {
			require.False(t, strings.ContainsAny(found.value, "\r\n"), "a value could end a header")
		}
		require.Equal(t, entry{value: "z"}, parseFile(text + "\nLAST=z")["LAST"], "a line spoiled the next")
		if !strings.ContainsAny(text, "\r\n") {
			require.Equal(t, entry{value: text}, parseFile(`A="` + escape.Replace(text) + `"`)["A"])
		}
	})
}
