package mcpgateway

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitPatience is how long a server has to end by itself, and then after SIGTERM.
const exitPatience = 5 * time.Second

// Command is an upstream that runs as a child process, one for each session,
// with exactly the given environment. What it prints that is no message goes to stderr.
func Command(argv, environment []string, stderr io.Writer) Upstream {
	return func(ctx context.Context) (mcp.Connection, error) {
		command := exec.Command(argv[0], argv[1:]...)
		command.Env, command.Stderr, command.WaitDelay = append([]string{}, environment...), stderr, time.Second
		stdout, err := command.StdoutPipe()
		if err != nil {
			return nil, err
		}
		stdin, err := command.StdinPipe()
		if err != nil {
			return nil, err
		}
		if err := command.Start(); err != nil {
			return nil, err
		}
		lines := bufio.NewScanner(stdout)
		lines.Buffer(nil, maxMessageBytes)
		return (&mcp.IOTransport{Reader: io.NopCloser(&messageReader{lines: lines, others: stderr}), Writer: child{stdin, command}}).Connect(ctx)
	}
}

// messageReader reads the lines that are JSON-RPC, and passes on the others.
type messageReader struct {
	lines  *bufio.Scanner
	others io.Writer
	unread bytes.Buffer
}

func (r *messageReader) Read(into []byte) (int, error) {
	for r.unread.Len() == 0 && r.lines.Scan() {
		if line := bytes.TrimSpace(r.lines.Bytes()); isMessage(line) {
			r.unread.Write(line)
			r.unread.WriteByte('\n')
		} else if len(line) > 0 {
			_, _ = fmt.Fprintf(r.others, "%s\n", r.lines.Bytes())
		}
	}
	if err := r.lines.Err(); err != nil && r.unread.Len() == 0 {
		return 0, err
	}
	return r.unread.Read(into)
}

// isMessage tells a message, or a batch of them, from any other line, even a log in JSON.
func isMessage(line []byte) bool {
	type message struct {
		Version string `json:"jsonrpc"`
	}
	lax := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	batch := make([]message, 1)
	var into any = &batch[0]
	if jsontext.Value(line).Kind() == '[' {
		into = &batch
	}
	return json.Unmarshal(line, into, lax) == nil && len(batch) > 0 && batch[0].Version == "2.0"
}

// child is a server's standard input. Closing it ends the server.
type child struct {
	io.WriteCloser
	command *exec.Cmd
}

func (c child) Close() error {
	_ = c.WriteCloser.Close() // a server that does not notice is signalled
	terminate := time.AfterFunc(exitPatience, func() { _ = c.command.Process.Signal(syscall.SIGTERM) })
	defer terminate.Stop()
	kill := time.AfterFunc(2*exitPatience, func() { _ = c.command.Process.Kill() })
	defer kill.Stop()
	return c.command.Wait()
}
