package cli

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/charset"
	"github.com/countersign-ledger/countersign/replay"
)

// trustedPasskeys reads a name and a fingerprint from each line. An empty file trusts none.
func (s *session) trustedPasskeys(path string) ([]replay.TrustedPasskey, error) {
	if path == "" || path == "-" {
		return nil, usagef("--passkeys takes a file, with a name and a fingerprint on each line")
	}
	file, err := s.readFile(path)
	if err != nil {
		return nil, err
	}
	source, err := charset.Decode(file, encoding.Nop)
	if err != nil {
		return nil, refusal.New(codeInvalidFile, "%s: %v. Save it as UTF-8.", path, err)
	}
	trusted := []replay.TrustedPasskey{}
	for i, row := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n") {
		switch words := strings.Fields(row); {
		case len(words) == 2 && len(words[1]) == digestLength && hexDigits.MatchString(strings.ToLower(words[1])):
			trusted = append(trusted, replay.TrustedPasskey{Name: words[0], Fingerprint: strings.ToLower(words[1])})
		case len(words) > 0 && !strings.HasPrefix(words[0], "#"):
			return nil, refusal.New(codeInvalidFile, "%s, line %d: write a name, a space, and all %d hex digits of that person's fingerprint.", path, i+1, digestLength)
		}
	}
	return trusted, nil
}

func passkeyTable(keys []replay.Passkey) text {
	if len(keys) == 0 {
		return ""
	}
	rows := [][]string{{"PASSKEY OF", "FINGERPRINT", "ENROLLED", "COUNTS BY", "SIGNATURES"}}
	for _, key := range keys {
		counts := cmp.Or(key.Counts, "nothing")
		if key.Revoked {
			counts += ", revoked"
		}
		rows = append(rows, []string{key.Name, key.Fingerprint, moment(key.EnrolledAt), counts, strconv.Itoa(key.Signatures)})
	}
	return "\n" + aligned(rows)
}
