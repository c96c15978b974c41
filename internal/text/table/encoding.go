package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/countersign-ledger/countersign/internal/text/charset"
)

const maxFileBytes = 1 << 30 // many millions of rows, but not all of memory

func readText(file io.Reader, name string) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(raw) > maxFileBytes:
		return "", errors.New("the file is larger than 1 GiB; split it")
	case bytes.HasPrefix(raw, []byte("PK\x03\x04")) || bytes.HasPrefix(raw, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("this is a workbook, such as an .xlsx file; open it, and save the sheet as CSV")
	}
	named, _ := namedEncoding(name) // the options were checked
	text, err := charset.Decode(raw, named)
	if err != nil {
		return "", fmt.Errorf("%w, or name its encoding, as in --encoding windows-1252 for a CSV from Excel in Western Europe or the Americas", err)
	}
	// Old Windows programs end a file with Ctrl-Z.
	return strings.TrimSuffix(text, "\x1a"), nil
}

func namedEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("--encoding is a name such as utf-8, utf-16le or windows-1252, not %q", name)
	}
	return named, nil
}
