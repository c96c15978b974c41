package cli

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
)

const peekBytes = 128

// exportStart allows for a byte order mark.
var exportStart = regexp.MustCompile(`\A[^{]{0,3}\{"sequence":\d+,"signature":"`)

// logOnStdin reports whether a command that names no source was given a log on
// standard input. Where there is a server to ask, it takes no input to find
// out, since that may be meant for a loop that runs the command.
func (l *logSource) logOnStdin(s *session) bool {
	file, isFile := s.stdin.(*os.File)
	if !isFile || l.command.Flag("url").Changed || l.command.Flag("token").Changed {
		return false
	}
	info, err := file.Stat()
	if err != nil {
		return false
	}
	var start []byte
	switch {
	case info.Mode().IsRegular():
		at, _ := file.Seek(0, io.SeekCurrent) // a regular file can seek
		start = make([]byte, peekBytes)
		_, _ = file.ReadAt(start, at) // a short file matches nothing
	case info.Mode()&os.ModeNamedPipe == 0:
	case clientflags.Token(l.command.Flags()) == "":
		return true
	default:
		if start = peekPipe(file); len(start) == 0 {
			s.alert(line("This is the server's log. To read one from standard input, give --file -."))
		}
	}
	return exportStart.MatchString(strings.ReplaceAll(string(start), "\x00", "")) // UTF-16 has those
}
