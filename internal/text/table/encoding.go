package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

const maxFileBytes = 1 << 30 // many millions of rows, but not all of memory

func readText(file io.Reader, name string) (text, guessed string, err error) {
	var content strings.Builder
	if _, err := io.Copy(&content, io.LimitReader(file, maxFileBytes+1)); err != nil {
		return "", "", err
	}
	raw := content.String()
	switch {
	case len(raw) > maxFileBytes:
		return "", "", errors.New("the file is larger than 1 GiB; split it")
	case strings.HasPrefix(raw, "PK\x03\x04") || strings.HasPrefix(raw, "\xd0\xcf\x11\xe0"):
		return "", "", errors.New("this is a workbook, such as an .xlsx file; open it, and save the sheet as CSV")
	}
	text, guessed, err = decode(raw, name)
	if err == nil && strings.ContainsRune(text, 0) {
		err = errors.New("this is not text in a known encoding; save it as CSV in UTF-8, or give --encoding")
	}
	// Old Windows programs end a file with Ctrl-Z.
	return strings.TrimSuffix(strings.TrimLeft(text, "\ufeff"), "\x1a"), guessed, err
}

func namedEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("--encoding is a name such as utf-8, utf-16le or windows-1252, not %q", name)
	}
	return named, nil
}

func decode(raw, name string) (text, guessed string, err error) {
	named, _ := namedEncoding(name)
	chosen := cmp.Or(markedEncoding(raw), named, wideEncoding(raw))
	if (chosen == nil || chosen == unicode.UTF8) && utf8.ValidString(raw) {
		return raw, "", nil
	}
	if chosen == nil {
		if err := checkWestern(raw); err != nil {
			return "", "", err
		}
		chosen, guessed = charmap.Windows1252, "windows-1252"
	}
	text, err = chosen.NewDecoder().String(raw)
	if at := strings.IndexRune(text, utf8.RuneError); at >= 0 {
		return "", "", fmt.Errorf("line %d has bytes that are not text in the file's encoding; save it as UTF-8, or give --encoding", lineAt(text, at))
	}
	if guessed != "" && err == nil {
		err = checkWords(text)
	}
	return text, guessed, err
}

func markedEncoding(raw string) encoding.Encoding {
	switch {
	case strings.HasPrefix(raw, "\xef\xbb\xbf"):
		return unicode.UTF8
	case strings.HasPrefix(raw, "\xff\xfe"), strings.HasPrefix(raw, "\xfe\xff"):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	}
	return nil
}

// wideEncoding knows unmarked UTF-16 by the zero half of its first letter.
func wideEncoding(raw string) encoding.Encoding {
	switch {
	case len(raw) < 2:
	case raw[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case raw[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	return nil
}

// checkWestern refuses what Windows-1252 would garble: text that is partly
// UTF-8, and whole words of another alphabet.
func checkWestern(raw string) error {
	const mostAccentsInARow = 3
	accents := 0
	for at, r := range raw {
		if accents++; r < utf8.RuneSelf {
			accents = 0
		}
		if r >= utf8.RuneSelf && r != utf8.RuneError || accents > mostAccentsInARow {
			return fmt.Errorf("line %d: the file is not all UTF-8, and does not look like Windows-1252; save it as UTF-8, or give --encoding, as in --encoding windows-1251", lineAt(raw, at))
		}
	}
	return nil
}

// symbolInWord is how Windows-1252 shows the letters Ł, ł, Ą, ą, Ż, ż, Ľ and ľ
// of Windows-1250. It passes £2, cm³ and ¿Qué.
var symbolInWord = regexp.MustCompile(`\pL*[£³¥¹¯¼¾]\pL+|\pL+¿\pL*|\pL{3,}[³¹¾]`)

func checkWords(text string) error {
	if !strings.ContainsAny(text, "£³¥¹¯¼¾¿") {
		return nil
	}
	at := symbolInWord.FindStringIndex(text)
	if at == nil {
		return nil
	}
	return fmt.Errorf("line %d: %s has a symbol inside a word, so the file may not be Windows-1252; save it as UTF-8, or give --encoding, as in --encoding windows-1250", lineAt(text, at[0]), quote(text[at[0]:at[1]]))
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
