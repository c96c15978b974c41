// Package chat is the vocabulary of a conversation with a language model. It
// stands apart from package sdk, which holds one, because the makers' SDKs take
// minutes to compile.
package chat

import (
	"context"
	"time"
)

// The APIs that a model can be asked through.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Config names a model, and how to ask it. Errors call its fields by their flags.
type Config struct {
	API, Model  string
	URL         string   // the maker's own if empty
	Temperature *float64 // the server's own if nil
	// Thinking is off, on, low, medium, high or a budget of tokens. If empty, the server decides.
	Thinking  string
	MaxTokens int
	Retries   int
	Timeout   time.Duration // of one attempt
	// Failed, if set, hears of each attempt that fails.
	Failed func(why string)
}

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
