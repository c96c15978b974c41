package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// fromTheStart asks for the event stream with Last-Event-ID: 0. A fragment is never sent.
const fromTheStart = "/v1/events#start"

type request struct{ method, path, body string }

// answer is what is needed of any.
type answer struct {
	ID    string `json:"id"`
	Token string `json:"token"`
}

func (s *server) send(ctx context.Context, client *http.Client, who string, r request) (*http.Response, error) {
	sent, err := http.NewRequestWithContext(ctx, r.method, s.url+r.path, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	sent.Header.Set("Authorization", "Bearer "+s.tokens[who])
	if r.path == fromTheStart {
		sent.Header.Set("Last-Event-ID", "0")
	}
	return client.Do(sent)
}

func (s *server) ready() bool {
	response, err := s.send(context.Background(), s.pooled, "", request{"GET", "/readyz", ""})
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// succeed fails the run unless a request succeeds.
func (s *server) succeed(client *http.Client, who string, r request) (a answer) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	response, err := s.send(ctx, client, who, r)
	if err != nil {
		s.fail(err)
		return a
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 || json.Unmarshal(body, &a) != nil {
		s.fail(fmt.Errorf("%s %s gave %s", r.method, r.path, body))
	}
	return a
}

func (s *server) must(who string, r request) answer { return s.succeed(s.pooled, who, r) }

func (s *server) timed(who string, r request) time.Duration {
	began := time.Now()
	s.succeed(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, who, r)
	return time.Since(began)
}

// enrol returns the id of a new token.
func (s *server) enrol(name, role string) string {
	made := s.must("admin", request{"POST", "/v1/tokens", fmt.Sprintf(`{"name":%q,"role":%q}`, name, role)})
	s.tokens[name] = made.Token
	return made.ID
}

// each makes many requests that must succeed.
func (s *server) each(count int, who string, next func(int) request) {
	const atOnce = 200
	var callers sync.WaitGroup
	for first := range atOnce {
		callers.Go(func() {
			for i := first; i < count && s.failure() == nil; i += atOnce {
				s.must(who, next(i))
			}
		})
	}
	callers.Wait()
}

// flood counts a request's status, and reports whether it was served.
func (s *server) flood(ctx context.Context, who string, r request) bool {
	response, err := s.send(ctx, s.pooled, who, r)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	s.mu.Lock()
	s.statuses[response.StatusCode]++
	s.mu.Unlock()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode < 300
}

func (s *server) answers() string {
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(s.statuses)) {
		counts = append(counts, fmt.Sprintf("%d × %d", s.statuses[status], status))
	}
	return strings.Join(counts, ", ")
}
