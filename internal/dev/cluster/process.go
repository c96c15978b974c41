package cluster

import (
	"os"
	"os/exec"
	"strings"
)

// Process is a program that can be killed and started again. Use it from one
// goroutine at a time.
type Process struct {
	// Command is the program and its arguments.
	Command []string
	// Log is the file that gathers the output of every run.
	Log string

	running *os.Process
	ended   chan struct{}
	logFrom int64
}

// Start runs the program, and does not wait for it to be ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	before, err := log.Stat()
	if err != nil {
		return err
	}
	command := exec.Command(p.Command[0], p.Command[1:]...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	p.running, p.ended, p.logFrom = command.Process, ended, before.Size()
	go func() {
		_ = command.Wait() // the log says why it ended
		close(ended)
	}()
	return nil
}

// Running reports whether the program was started and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.running != nil
	}
}

// Signal signals the latest run.
func (p *Process) Signal(signal os.Signal) error { return p.running.Signal(signal) }

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	if p.running != nil {
		_ = p.running.Kill() // it may have ended already
		<-p.ended
	}
}

// PID is the id of the latest run.
func (p *Process) PID() int { return p.running.Pid }

// Output is what the latest run has printed.
func (p *Process) Output() string {
	all, err := os.ReadFile(p.Log)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(all[min(p.logFrom, int64(len(all))):]))
}
