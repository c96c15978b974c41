package secrets_test

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-ledger/countersign/internal/send/secrets"
)

func TestAFileIsReadAsPeopleWriteItAndAfreshEachTime(t *testing.T) {
	dir := t.TempDir()
	store := secrets.New(dir, "acme")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("KEY=wide\r\n")
	require.NoError(t, err)
	for text, want := range map[string]string{
		"\uFEFFKEY=a\r\n":                 "a",
		wide:                              "wide",
		"# KEY=no\n\n export KEY = b # c": "b",
		"KEY=a#b==":                       "a#b==",
		`KEY='a #\" b' # c`:               `a #\" b`,
		`KEY="a \"b\" \\"`:                `a "b" \`,
		"B=x\nKEY=$B${B}":                 "$B${B}",
		"KEY=old\nB='\nKEY=new":           "new",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "acme.env"), []byte(text), 0o600))
		got, err := store.Expand("<${KEY}>")
		require.NoError(t, err, text)
		assert.Equal(t, "<"+want+">", got)
	}

	require.NoError(t, os.WriteFile(filepath.Join(dir, "acme.env"), []byte("\nKEY=\"hunter2"), 0o600))
	_, err = store.Expand("${KEY}")
	require.ErrorContains(t, err, "KEY is not quoted properly on line 2")
	assert.NotContains(t, err.Error(), "hunter2")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "acme.env"), []byte("\nKEY=hunter2\xe9"), 0o600))
	_, err = store.Expand("${KEY}")
	require.ErrorContains(t, err, "line 2: this line is not text in the file's encoding; save the file as UTF-8")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestAnAccountReadsOnlyItsOwnVariables(t *testing.T) {
	for _, name := range []string{"BARE", "NATS_KEY", "COUNTERSIGN_TOKEN", "COUNTERSIGN_SECRET_A_B__KEY", "COUNTERSIGN_SECRET_A__B__KEY", "COUNTERSIGN_SECRET_A___KEY"} {
		t.Setenv(name, "set")
	}
	for pair, readable := range map[string]bool{
		"default BARE": true, "a-b KEY": true, "a B__KEY": true, "a _KEY": true,
		"a BARE": false, "a_b KEY": false, "A-B KEY": false, "a--b KEY": false, "a- KEY": false,
		"default NATS_KEY": false, "default COUNTERSIGN_TOKEN": false, "default COUNTERSIGN_SECRET_A_B__KEY": false,
	} {
		account, name, _ := strings.Cut(pair, " ")
		_, err := secrets.New("", account).Expand("${" + name + "}")
		assert.Equal(t, readable, err == nil, "%s: %v", pair, err)
	}
}

func TestASecretStaysInItsPlace(t *testing.T) {
	t.Setenv("KEY", "a/b c&\nhunter2")
	use := secrets.New("", "default").Begin()
	address, err := use.URL("/x?k=${KEY}")
	require.NoError(t, err)
	assert.Equal(t, "/x?k=a%2Fb%20c%26%0Ahunter2", address)
	_, err = use.Header("${KEY}")
	require.ErrorContains(t, err, "KEY holds a line break")
	assert.NotContains(t, err.Error(), "hunter2")
}

func using(t *testing.T, secret string) *secrets.Use {
	t.Setenv("KEY", secret)
	use := secrets.New("", "default").Begin()
	_, err := use.Header("${KEY}")
	require.NoError(t, err)
	return use
}

func TestAnEchoIsStruckInEveryForm(t *testing.T) {
	const secret = `k/é"%41 \n+<😀>&end`
	use := using(t, secret)
	inJSON := func(text string) string { quoted := strconv.Quote(text); return quoted[1 : len(quoted)-1] }
	var units string
	for _, unit := range utf16.Encode([]rune(secret)) {
		units += fmt.Sprintf(`\u%04X`, unit)
	}
	for _, echo := range []string{
		secret, inJSON(secret), inJSON(inJSON(secret)), units, url.QueryEscape(units), html.EscapeString(secret),
		url.QueryEscape(secret), strings.ToLower(url.PathEscape(secret)), url.QueryEscape(url.QueryEscape(secret)),
		base64.RawStdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)),
	} {
		assert.Equal(t, `a\n [secret] %20 [secret]`, use.Redact(`a\n `+echo+" %20 "+echo))
	}
	for _, before := range []string{"abc", "abcd", "abcde"} {
		echo := url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(before + secret + "z")))
		assert.Regexp(t, `^.{4,9}\[secret\].{1,10}$`, use.Redact(echo))
	}
}

func TestThePartsOfABasicCredentialAreStruck(t *testing.T) {
	credential := base64.StdEncoding.EncodeToString([]byte("shopkeeper:hunter2"))
	for _, secret := range []string{credential, "Basic " + credential} {
		assert.Equal(t, "[secret] gave [secret] in [secret]", using(t, secret).Redact("shopkeeper gave hunter2 in "+credential))
	}
}
