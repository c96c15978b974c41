// Package chat puts a conversation to a language model, through an
// OpenAI-compatible endpoint or Anthropic's Messages API. A request that fails
// is an error, and never a reply.
package chat

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Request is a conversation that waits for the model's next turn.
type Request struct {
	System string
	Turns  []string // the user's and the model's, by turns
	Schema []byte   // a JSON Schema to which the server holds the reply, if any
}

// Reply is what the model said.
type Reply struct {
	Text, Thinking string
	Refused        bool
	Cut            bool // it reached the limit on tokens
	// The server's own counts, which are empty where it gave none.
	InputTokens, OutputTokens, ThinkingTokens string
}

// Model answers requests.
type Model func(context.Context, Request) (Reply, error)

// Open checks a configuration, and takes its API's key from the environment.
func Open(c Config) (Model, error) {
	if err := cmp.Or(c.check(), c.checkURL(), c.checkThinking()); err != nil {
		return nil, err
	}
	key := ""
	if c.mayHaveKey() {
		key = strings.TrimSpace(os.Getenv(c.keyVariable()))
	}
	if key == "" && c.URL == "" {
		return nil, fmt.Errorf("set %s, or give the --url of a server that needs no key, as in http://127.0.0.1:11434/v1", c.keyVariable())
	}
	if c.API == Anthropic {
		return c.anthropic(key), nil
	}
	return c.openAI(key), nil
}

// object is a JSON object in a request.
type object = map[string]any

// role says who has a turn of a [Request].
func role(turn int) string { return [2]string{"user", "assistant"}[turn%2] }

func reported(tokens *int64) string {
	if tokens == nil {
		return ""
	}
	return strconv.FormatInt(*tokens, 10)
}
