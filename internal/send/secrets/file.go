package secrets

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/internal/text/charset"
)

// envFile is a file of NAME=value lines. The last line for a name counts.
type envFile map[string]entry

type entry struct {
	value string
	// badLine is the line's number if its value cannot be read.
	badLine int
}

var (
	lineBreak    = regexp.MustCompile(`\r\n?|\n`)
	assignment   = regexp.MustCompile(`^[\s\pZ\x{feff}]*(?:export[\s\pZ]+)?(\w+)[\s\pZ]*=(.*)$`)
	singleQuoted = regexp.MustCompile(`^'([^']*)'\s*(?:#.*)?$`)
	doubleQuoted = regexp.MustCompile(`^"((?:[^"\\]|\\.)*)"\s*(?:#.*)?$`)
	// opensQuote includes the curly quotes that word processors put in.
	opensQuote = regexp.MustCompile(`^["'“”„‘’]`)
	comment    = regexp.MustCompile(`\s#.*`)
	unescaper  = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`)
)

func (s *Store) readFile() (envFile, error) {
	if s.dir == "" || filepath.Base(s.account) != s.account {
		return envFile{}, nil
	}
	data, err := os.ReadFile(filepath.Join(s.dir, s.account+".env"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read; make it a text file that the sender's user may read", s.fileName())
	}
	text, err := charset.Decode(data, encoding.Nop)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", s.fileName(), err)
	}
	return parseFile(text), nil
}

func parseFile(text string) envFile {
	file := envFile{}
	for i, line := range lineBreak.Split(text, -1) {
		if match := assignment.FindStringSubmatch(line); match != nil {
			file[match[1]] = parseValue(match[2], i+1)
		}
	}
	return file
}

func parseValue(text string, line int) entry {
	trimmed := strings.TrimSpace(text)
	if match := singleQuoted.FindStringSubmatch(trimmed); match != nil {
		return entry{value: match[1]}
	}
	if match := doubleQuoted.FindStringSubmatch(trimmed); match != nil {
		return entry{value: unescaper.Replace(match[1])}
	}
	if opensQuote.MatchString(trimmed) {
		return entry{badLine: line}
	}
	return entry{value: strings.TrimSpace(comment.ReplaceAllString(text, ""))}
}
