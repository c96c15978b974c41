//go:build scale && linux

package bench

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

// binary is `countersign serve`, as a process.
type binary struct {
	*exec.Cmd
	t            *testing.T
	url          string
	agent, admin *client.Client
	// startup is the time from its launch to its first answer.
	startup time.Duration
}

func launch(t *testing.T, dir string, a *account) *binary {
	address := freeAddress(t)
	b := &binary{t: t, url: "http://" + address, Cmd: exec.Command(*program, "serve", "--data", dir, "--listen", address, "--rate", "0")}
	b.agent, b.admin = b.client(a.agent), b.client(a.admin)
	output, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer output.Close()
	b.Stderr = output
	began := time.Now()
	require.NoError(t, b.Start())
	t.Cleanup(func() {
		if b.stop(syscall.SIGKILL); t.Failed() {
			said, _ := os.ReadFile(output.Name())
			t.Logf("the server said: %s", said)
		}
	})
	for !b.answers(a.admin) {
		require.Less(t, time.Since(began), *startPatience, "the server does not answer")
		time.Sleep(pollEvery)
	}
	b.startup = time.Since(began)
	return b
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (b *binary) client(m member) *client.Client {
	c, err := client.New(b.url, m.token)
	require.NoError(b.t, err)
	b.t.Cleanup(c.Close)
	return c
}

// answers asks once, since the client's backoff would blur the time.
func (b *binary) answers(m member) bool {
	request, err := http.NewRequestWithContext(b.t.Context(), http.MethodGet, b.url+"/v1/budget", nil)
	require.NoError(b.t, err)
	request.Header.Set("Authorization", "Bearer "+m.token)
	response, err := (&http.Client{Timeout: *startPatience}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (b *binary) stop(signal syscall.Signal) {
	if b.ProcessState == nil {
		_ = b.Process.Signal(signal)
		_ = b.Wait() // a signal is no failure here
	}
}

// catchUp times a list, which waits for the views.
func (b *binary) catchUp() time.Duration {
	for began := time.Now(); ; time.Sleep(pollEvery) {
		_, err := b.admin.Orders(b.t.Context(), client.OrderFilter{Limit: 1})
		if err == nil {
			return time.Since(began)
		}
		require.Less(b.t, time.Since(began), catchUpPatience, "the views do not catch up: %v", err)
	}
}

func (b *binary) resident() float64 {
	bytes, err := resident(b.Process.Pid)
	require.NoError(b.t, err)
	return megabytes(bytes)
}

// processorTime is the time that it has spent on a core, to a hundredth of a second.
func (b *binary) processorTime() time.Duration {
	const userField, tick = 11, 10 * time.Millisecond // see proc_pid_stat(5)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", b.Process.Pid))
	require.NoError(b.t, err)
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system int64
	_, err = fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
	require.NoError(b.t, err)
	return time.Duration(user+system) * tick
}

func bytesUnder(t *testing.T, dir string) (total int64) {
	require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	}))
	return total
}
