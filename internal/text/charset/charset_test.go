package charset_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/countersign-ledger/countersign/internal/text/charset"
)

func TestAMarkOutranksTheNamedEncoding(t *testing.T) {
	for _, file := range []string{"\xe9\n", "\uFEFFé\n", "\xff\xfe\xe9\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		text, err := charset.Decode([]byte(file), charmap.Windows1252)
		assert.NoError(t, err)
		assert.Equal(t, "é\n", text)
	}
}

func TestUTF8IsKeptAsItIs(t *testing.T) {
	for _, file := range []string{"", "a", "é\uFFFD\r\n"} {
		text, err := charset.Decode([]byte(file), encoding.Nop)
		assert.NoError(t, err)
		assert.Equal(t, file, text)
	}
}

func TestWhatIsNotTextIsRefusedWithItsLine(t *testing.T) {
	for name, file := range map[string]string{
		"Windows-1252":         "a\n\xe9",
		"false UTF-8 mark":     "\uFEFFa\n\xe9",
		"zero byte":            "a\n\x00",
		"half a UTF-16 pair":   "\xff\xfe\n\x00\x3c\xd8a\x00",
		"UTF-16 cut in a unit": "\xff\xfe\n\x00a",
	} {
		_, err := charset.Decode([]byte(file), encoding.Nop)
		assert.ErrorContains(t, err, "line 2", name)
		assert.ErrorContains(t, err, "save the file as UTF-8", name)
	}
}
