package manual

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
)

var (
	goProgram = regexp.MustCompile("(?s)```go\n(package main\n.*?)```")
	orderID   = regexp.MustCompile(`[0-9a-f]{32}`)
)

// Each program prints its order's id, waits for a person, and then prints the rest.
func TestTheGoProgramsWaitForAnApproval(t *testing.T) {
	for page, rest := range map[string]string{
		"docs/guides/go.md":   `refunding {"cents":500,"charge":"ch_1"}` + "\nCONFIRMED\n",
		"docs/guides/nats.md": "ID APPROVED\n",
	} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			s := servertest.Start(t, "", func(c *server.Config) { c.NATSListen = "127.0.0.1:0" })
			s.Enrol("agent", events.Agent)
			here := strings.NewReplacer("http://127.0.0.1:8420", s.URL(), "nats://127.0.0.1:4222", s.NATSURL())
			found := goProgram.FindStringSubmatch(read(t, page))
			require.NotNil(t, found, "the page has no program")

			program := exec.CommandContext(t.Context(), build(t, here.Replace(found[1])))
			program.Env, program.Stderr = append(os.Environ(), "AGENT_TOKEN="+s.Tokens["agent"].Token), t.Output()
			pipe, err := program.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, program.Start())
			output := bufio.NewReader(pipe)
			first, err := output.ReadString('\n')
			require.NoError(t, err)

			order, err := s.Admin.Order(t.Context(), orderID.FindString(first))
			require.NoError(t, err)
			require.Equal(t, events.StatusDraft, order.Status)
			_, err = s.Admin.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
			require.NoError(t, err)

			printed, err := io.ReadAll(output)
			require.NoError(t, err)
			require.NoError(t, program.Wait())
			assert.Equal(t, rest, strings.ReplaceAll(string(printed), order.ID, "ID"))
		})
	}
}

// build compiles a program against this module, and returns its path.
func build(t *testing.T, source string) string {
	file, program := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "try")
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	output, err := exec.Command("go", "build", "-o", program, file).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}
