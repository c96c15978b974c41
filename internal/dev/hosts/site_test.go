//go:build hosts

package hosts_test

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/cluster"
)

// patience is for what takes seconds, unless the machine is very busy.
const patience = 2 * time.Minute

// Each run of mktemp leaves a file of its own, so runs can be counted.
const policy = `
operators: [admin]
mandates: {up_to: 1.00, ttl: 1h}
tools:
  Bash: {shell: command}
  bash: {shell: command}
  run_shell_command: {shell: command}
  Write: {file: file_path, private: [content]}
  write_file: {file: file_path, private: [content]}
  apply_patch: {file: _files, private: [patch]}
rules:
  - {name: routine, effect: allow, command: ["mktemp allowed*", "mktemp -p absent failing*"]}
  - {name: sources, effect: allow, command: "mktemp placed*", file: "./src/**"}
  - {name: never, effect: deny, command: "mktemp denied*", message: Not this one}
  - {name: edits, effect: allow, tool: [Write, write_file, apply_patch], file: "./src/**"}
  - {name: keys, effect: deny, file: "**/*.secret", message: Not that file}
`

// site is a real service, and a project and a home in which a host is to run.
type site struct {
	*testing.T
	host               host
	bin, home, project string
	url, token         string
	service            *os.Process
	admin              *client.Client
	// hook is a link to the program, by which the settings name it.
	hook string

	model  *model
	exited <-chan struct{}
	// heard is how much of the conversation has been returned by told.
	heard int
}

func startSite(t *testing.T, h host, policy string) *site {
	bin, err := filepath.Abs(*programs)
	require.NoError(t, err)
	root, err := os.MkdirTemp("", "hosts") // short, since a host may put a socket in it
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	require.NoError(t, err)
	address, err := cluster.FreeAddress()
	require.NoError(t, err)
	s := &site{T: t, host: h, bin: bin, home: root + "/home", project: root + "/project", url: "http://" + address, hook: root + "/countersign-hook"}
	s.save(root+"/policy.yaml", policy)
	s.save(s.project+"/src/README", "")
	require.NoError(t, os.MkdirAll(s.home+"/tmp", 0o700))
	require.NoError(t, os.Symlink(bin+"/countersign-hook", s.hook))

	s.service, _ = s.start(exec.Command(bin+"/countersign", "serve", "--data", root+"/data", "--policy", root+"/policy.yaml", "--listen", address))
	require.Eventually(t, func() bool {
		token, _ := os.ReadFile(root + "/data/admin.token")
		if s.admin, err = client.New(s.url, strings.TrimSpace(string(token))); err != nil {
			return false
		}
		_, err := s.admin.Orders(t.Context(), client.OrderFilter{})
		return err == nil
	}, patience, 50*time.Millisecond)
	t.Cleanup(s.admin.Close)
	agent, err := s.admin.CreateToken(t.Context(), client.TokenRequest{Name: "coder", Role: events.Agent})
	require.NoError(t, err)
	s.token = agent.Token
	return s
}

func (s *site) save(path, content string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s, os.WriteFile(path, []byte(content), 0o600))
}

// start gives a program none of the test's own environment. It is ended, with its children, when the test ends.
func (s *site) start(command *exec.Cmd) (*os.Process, <-chan struct{}) {
	var output bytes.Buffer
	command.Env = append(command.Env, "HOME="+s.home, "TMPDIR="+s.home+"/tmp", "GORACE="+os.Getenv("GORACE"))
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = s.project, &output, &output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(s, command.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait()
	}()
	s.Cleanup(func() {
		select {
		case <-exited:
		default:
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			<-exited
		}
		if s.Failed() {
			s.Logf("%s said:\n%s", filepath.Base(command.Path), &output)
		}
	})
	return command.Process, exited
}

// settings are as the program prints them for a host.
func (s *site) settings(host string, flags ...string) string {
	printed, err := exec.Command(s.bin+"/countersign", append([]string{"hook", "--for", host, "--print-settings", "--url", s.url, "--wait", "1s"}, flags...)...).Output()
	require.NoError(s, err)
	program, err := filepath.EvalSymlinks(s.hook)
	require.NoError(s, err)
	return strings.ReplaceAll(string(printed), program, s.hook)
}

// open starts the host with a hook's settings merged into its own, and waits for its first turn.
func (s *site) open(settings string, arguments ...string) {
	s.model = &model{stream: s.host.stream, turns: make(chan []json.RawMessage), moves: make(chan toolCall, 1)}
	server := httptest.NewServer(s.model)
	s.Cleanup(server.Close)
	files, merged := s.host.files(server.URL), object{}
	for name, content := range files {
		s.save(filepath.Join(s.home, name), content)
	}
	if own, has := files[s.host.settings]; has {
		require.NoError(s, json.Unmarshal([]byte(own), &merged))
	}
	require.NoError(s, json.Unmarshal([]byte(settings), &merged))
	s.save(filepath.Join(s.home, s.host.settings), text(merged))

	installed := filepath.Join(s.bin, "hosts", s.host.name)
	found, _ := filepath.Glob(filepath.Join(installed, "node_modules", s.host.program))
	require.NotEmpty(s, found, "%s is not installed; run make test-hosts", s.host.name)
	node, err := exec.LookPath("node")
	require.NoError(s, err)
	command := exec.Command(found[0], slices.Concat(s.host.arguments, arguments)...)
	command.Env = append(s.host.environment(server.URL), "COUNTERSIGN_TOKEN="+s.token,
		"PATH="+filepath.Dir(node)+":/usr/bin:/bin", "SHELL=/bin/bash", "BASH_ENV="+s.home+"/startup",
		"XDG_RUNTIME_DIR="+s.home+"/tmp", "CLAUDE_CODE_TMPDIR="+s.home+"/tmp",
		"XDG_CACHE_HOME="+installed+"/cache", // Copilot CLI unpacks itself there
		"HTTP_PROXY="+server.URL, "HTTPS_PROXY="+server.URL, "NO_PROXY=127.0.0.1")
	_, s.exited = s.start(command)
	s.told()
}

// told waits for the host's next turn, and returns what is new in the conversation.
func (s *site) told() string {
	s.Helper()
	select {
	case turn := <-s.model.turns:
		news := turn[min(s.heard, len(turn)):]
		s.heard = len(turn)
		return text(news)
	case <-s.exited:
		s.Fatal("the host has exited")
	case <-time.After(patience + *frozen):
		s.Fatal("the host has not come back to the model")
	}
	return ""
}

// call has the model call a tool, and returns what it is told.
func (s *site) call(move toolCall) string {
	s.Helper()
	s.model.moves <- move
	return s.told()
}

func mktemp(name string) string { return "mktemp " + name + ".XXXXXX" }

// leave has the model run a command that leaves a file with a name.
func (s *site) leave(name string) string {
	s.Helper()
	return s.call(s.host.shell(mktemp(name)))
}

// left counts the files of a name in the project.
func (s *site) left(name string) int {
	found, err := filepath.Glob(filepath.Join(s.project, name+".*"))
	require.NoError(s, err)
	return len(found)
}

func (s *site) newest() (order client.Order) {
	page, err := s.admin.Orders(s.Context(), client.OrderFilter{})
	require.NoError(s, err)
	if len(page.Orders) > 0 {
		order = page.Orders[0]
	}
	return order
}

func (s *site) approve(order client.Order) {
	_, err := s.admin.Approve(s.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s, err)
}

// editAndApprove has the newest order leave a file of another name.
func (s *site) editAndApprove(from, to string) {
	order := s.newest()
	arguments := events.JSON(strings.Replace(string(order.Arguments), mktemp(from), mktemp(to), 1))
	edited, err := s.admin.Revise(s.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: arguments})
	require.NoError(s, err)
	s.approve(edited)
}
