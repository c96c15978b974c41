// Package sdk puts a conversation to a language model, through an
// OpenAI-compatible endpoint or Anthropic's Messages API. The makers' SDKs do
// the retrying. A request that fails is an error, and never a reply.
package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const leastBudget = 1024 // the smallest thinking budget that Anthropic takes

type config chat.Config

// Open checks a configuration, and takes its API's key from the environment.
func Open(given chat.Config) (chat.Model, error) {
	c := config(given)
	if err := cmp.Or(c.check(), c.checkURL(), c.checkThinking()); err != nil {
		return nil, err
	}
	key := strings.TrimSpace(os.Getenv(c.keyVariable()))
	if key == "" && c.URL == "" {
		return nil, fmt.Errorf("set %s, or give the --url of a server that needs no key, as in http://127.0.0.1:11434/v1", c.keyVariable())
	}
	if c.API == chat.Anthropic {
		return openAnthropic(c, key), nil
	}
	return openOpenAI(c, key), nil
}

func (c config) keyVariable() string { return strings.ToUpper(c.API) + "_API_KEY" }

func (c config) check() error {
	switch {
	case c.API != chat.OpenAI && c.API != chat.Anthropic:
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

func (c config) checkURL() error {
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

func (c config) checkThinking() error {
	switch {
	case slices.Contains([]string{"", "off", "on", "low", "medium", "high"}, c.Thinking):
	case c.API != chat.Anthropic || c.budget() < leastBudget:
		return fmt.Errorf("--thinking is off, on, low, medium or high, or with --api anthropic a budget of at least %d tokens", leastBudget)
	case c.budget() >= c.MaxTokens:
		return errors.New("--max-tokens includes the thinking, so it must be more than --thinking")
	}
	return nil
}

func (c config) budget() int {
	tokens, _ := strconv.Atoi(c.Thinking)
	return tokens
}

func (c config) effort() string {
	switch c.Thinking {
	case "off":
		return "none"
	case "on":
		return "medium"
	}
	return c.Thinking
}

func reported(given bool, tokens int64) string {
	if !given {
		return ""
	}
	return strconv.FormatInt(tokens, 10)
}
