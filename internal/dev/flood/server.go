package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	// memoryCap is where a server is killed, to spare the machine.
	memoryCap = 1500e6
	patience  = 30 * time.Second
	pollEvery = 20 * time.Millisecond
)

// server is `countersign serve` as a process, with a token for each role.
type server struct {
	process          *exec.Cmd
	receiver         *httptest.Server
	dir, url, policy string
	tokens           map[string]string
	pooled           *http.Client
	stopped          chan struct{}

	mu       sync.Mutex
	peak     float64
	statuses map[int]int
	failed   error
}

func start(program, rules string) (_ *server, err error) {
	s := &server{
		receiver: httptest.NewServer(http.NotFoundHandler()), stopped: make(chan struct{}), statuses: map[int]int{},
		pooled: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512}},
	}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	if s.dir, err = os.MkdirTemp("", "flood"); err != nil {
		return nil, err
	}
	s.policy = fmt.Sprintf(basePolicy, s.receiver.URL) + rules
	file, data := filepath.Join(s.dir, "policy.yaml"), filepath.Join(s.dir, "data")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(free.Close(), os.WriteFile(file, []byte(s.policy), 0o600)); err != nil {
		return nil, err
	}
	s.url = "http://" + free.Addr().String()
	process := exec.Command(program, "serve", "--data", data, "--policy", file, "--listen", free.Addr().String(), "--rate", "0")
	if err := process.Start(); err != nil {
		return nil, err
	}
	s.process = process
	go s.capMemory()
	for began := time.Now(); !s.ready(); time.Sleep(pollEvery) {
		if time.Since(began) > patience {
			return nil, errors.New("the server does not answer")
		}
	}
	admin, err := os.ReadFile(filepath.Join(data, "admin.token"))
	s.tokens = map[string]string{"admin": strings.TrimSpace(string(admin)), "nobody": "cs_default_" + strings.Repeat("0", 48)}
	for _, role := range []string{"agent", "operator", "auditor", "feed"} {
		s.enrol(role, role)
	}
	s.enrol("bystander", "agent")
	return s, err
}

func (s *server) stop() {
	close(s.stopped)
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have passed the cap
		_ = s.process.Wait()
	}
	s.pooled.CloseIdleConnections()
	s.receiver.Close()
	_ = os.RemoveAll(s.dir)
}

func (s *server) capMemory() {
	for s.peakMemory() < memoryCap {
		select {
		case <-time.After(pollEvery):
		case <-s.stopped:
			return
		}
	}
	s.fail(errors.New("the server passed the cap on memory, and was killed"))
	_ = s.process.Process.Kill()
}

// proc is empty once the process has gone.
func (s *server) proc(name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Process.Pid, name))
	return string(text)
}

// peakMemory is the most bytes that were ever resident.
func (s *server) peakMemory() float64 {
	var kibibytes float64
	_, after, _ := strings.Cut(s.proc("status"), "VmHWM:")
	_, _ = fmt.Sscan(after, &kibibytes)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peak = max(s.peak, kibibytes*1024)
	return s.peak
}

func (s *server) processorTime() time.Duration {
	const userField, tick = 11, 10 * time.Millisecond // see proc_pid_stat(5)
	var user, system time.Duration
	stat := s.proc("stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > userField+1 {
		_, _ = fmt.Sscan(fields[userField]+" "+fields[userField+1], &user, &system)
	}
	return (user + system) * tick
}

// awaitIdle lets the work of preparing a flood end.
func (s *server) awaitIdle() {
	const window = 300 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; {
		before := s.processorTime()
		if time.Sleep(window); s.processorTime()-before < window/10 {
			return
		}
	}
}

// fail keeps the first failure.
func (s *server) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed == nil {
		s.failed = err
	}
}

func (s *server) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed
}
