// Command flood measures how soon an operator can stop a server that one token
// floods. Each flood gets a real server process of its own, on loopback. It
// reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// A flood that passes either of these fails the run.
const (
	slowestStop = time.Second
	mostMemory  = 400e6
)

func main() {
	program := flag.String("program", "bin/countersign", "the server to measure")
	only := flag.String("only", "", "run only the floods whose name has this text")
	length := flag.Duration("for", 3*time.Second, "how long each flood lasts")
	flag.Parse()
	fmt.Println("| Flood | Pause | Revoke an order | Revoke a token | Another agent's proposal | Peak memory | Cores | Its answers |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|---|")
	var failures []error
	for _, f := range floods {
		if !strings.Contains(f.name, *only) {
			continue
		}
		if err := measure(*program, f, *length); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", f.name, err))
		}
	}
	if err := errors.Join(failures...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// measure prints a flood's row.
func measure(program string, f flood, length time.Duration) error {
	s, err := start(program, f.rules)
	if err != nil {
		return err
	}
	defer s.stop()
	probes := s.probes()
	if f.prepare != nil {
		f.prepare(s)
	}
	if err := s.failure(); err != nil {
		return err
	}
	ctx, end := context.WithCancel(context.Background())
	var callers sync.WaitGroup
	began, worked := time.Now(), s.processorTime()
	f.run(ctx, s, &callers)
	slowest := make([]time.Duration, len(probes))
	for round := range probeRounds {
		time.Sleep(time.Until(began.Add(length * time.Duration(round+1) / probeRounds)))
		for i, probe := range probes {
			slowest[i] = max(slowest[i], probe(round))
		}
		if time.Since(began) > length {
			break
		}
	}
	cores, peak := float64(s.processorTime()-worked)/float64(time.Since(began)), s.peakMemory()
	end()
	callers.Wait()
	fmt.Printf("| %s |", f.name)
	for _, took := range slowest {
		fmt.Printf(" %d ms |", took.Milliseconds())
	}
	fmt.Printf(" %.0f MB | %.2f | %s |\n", peak/1e6, cores, s.answers())
	if max(slowest[0], slowest[1], slowest[2]) > slowestStop || peak > mostMemory {
		return errors.Join(errors.New("stopping took over a second, or the server over 400 MB"), s.failure())
	}
	return s.failure()
}

const probeRounds = 8

// probes time a pause, an order's revocation, a token's revocation and a
// bystander's proposal, each on a new connection and with no second try.
func (s *server) probes() []func(round int) time.Duration {
	var orders, tokens [probeRounds]string
	for i := range probeRounds {
		orders[i] = s.must("bystander", proposal("draft", i, "ask", "{}")).ID
		tokens[i] = s.enrol(fmt.Sprint("spare", i), "agent")
	}
	return []func(int) time.Duration{
		func(int) time.Duration {
			defer s.timed("operator", request{"POST", "/v1/resume", ""})
			return s.timed("operator", request{"POST", "/v1/pause", ""})
		},
		func(i int) time.Duration {
			return s.timed("operator", request{"POST", "/v1/orders/" + orders[i] + "/revoke", ""})
		},
		func(i int) time.Duration { return s.timed("admin", request{"DELETE", "/v1/tokens/" + tokens[i], ""}) },
		func(i int) time.Duration { return s.timed("bystander", proposal("probe", i, "ask", "{}")) },
	}
}
