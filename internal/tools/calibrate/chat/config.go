package chat

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const leastBudget = 1024 // the smallest thinking budget that Anthropic takes

// The APIs that a model can be asked through.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Config names a model, and how to ask it. Errors call its fields by their flags.
type Config struct {
	API, Model  string
	URL         string   // the maker's own if empty
	SendKey     bool     // to a URL that is neither the maker's nor on this machine
	Temperature *float64 // the server's own if nil
	// Thinking is off, on, low, medium, high or a budget of tokens. If empty, the server decides.
	Thinking  string
	MaxTokens int
	Retries   int
	Timeout   time.Duration // of one attempt
	// Failed, if set, hears of each attempt that fails and will be repeated.
	Failed func(why string)
}

func (c Config) keyVariable() string { return strings.ToUpper(c.API) + "_API_KEY" }

// mayHaveKey keeps a maker's key, which may be in the environment for other
// programs, from a server that somebody else runs.
func (c Config) mayHaveKey() bool {
	address, _ := url.Parse(c.URL) // checkURL has passed it
	host := address.Hostname()
	return c.URL == "" || c.SendKey || address.Scheme == "https" && host == "api."+c.API+".com" || host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (c Config) check() error {
	switch {
	case c.API != OpenAI && c.API != Anthropic:
		return fmt.Errorf("--api is openai or anthropic, not %q", c.API)
	case c.Temperature != nil && !(*c.Temperature >= 0 && *c.Temperature <= 2):
		return errors.New("--temperature must be from 0 to 2")
	case c.MaxTokens < 1:
		return errors.New("--max-tokens must be at least 1")
	case c.Retries < 0:
		return errors.New("--retries cannot be negative")
	case c.Timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	return nil
}

func (c Config) checkURL() error {
	address, err := url.Parse(c.URL)
	switch {
	case c.URL == "":
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("--url must look like http://127.0.0.1:11434/v1")
	case address.User != nil || strings.ContainsAny(c.URL, "?#"):
		return fmt.Errorf("--url takes no password or query; put the key in %s", c.keyVariable())
	}
	return nil
}

func (c Config) checkThinking() error {
	switch {
	case slices.Contains([]string{"", "off", "on", "low", "medium", "high"}, c.Thinking):
	case c.API != Anthropic || c.budget() < leastBudget:
		return fmt.Errorf("--thinking is off, on, low, medium or high, or with --api anthropic a budget of at least %d tokens", leastBudget)
	case c.budget() >= c.MaxTokens:
		return errors.New("--max-tokens includes the thinking, so it must be more than --thinking")
	}
	return nil
}

func (c Config) budget() int {
	tokens, _ := strconv.Atoi(c.Thinking)
	return tokens
}

func (c Config) effort() string {
	switch c.Thinking {
	case "off":
		return "none"
	case "on":
		return "medium"
	}
	return c.Thinking
}
