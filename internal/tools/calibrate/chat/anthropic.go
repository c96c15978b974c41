package chat

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func (c Config) anthropic(key string) Model {
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(c.URL, "https://api.anthropic.com"), "/"), "/v1")
	to := endpoint{c, base + "/v1/messages", key, http.Header{"Anthropic-Version": {"2023-06-01"}}}
	if key != "" {
		to.header.Set("X-Api-Key", key)
	}
	return func(ctx context.Context, request Request) (Reply, error) {
		return post[message](ctx, to, c.messageRequest(request))
	}
}

func (c Config) messageRequest(request Request) object {
	blocks := func(text string) []object { return []object{{"type": "text", "text": text}} }
	var messages []object
	for i, turn := range request.Turns {
		messages = append(messages, object{"role": role(i), "content": blocks(turn)})
	}
	body, output := object{"model": c.Model, "max_tokens": c.MaxTokens, "messages": messages}, object{}
	if request.System != "" {
		body["system"] = blocks(request.System)
	}
	switch {
	case c.Thinking == "":
	case c.Thinking == "off":
		body["thinking"] = object{"type": "disabled"}
	case c.budget() > 0:
		body["thinking"] = object{"type": "enabled", "budget_tokens": c.budget()}
	default:
		body["thinking"], output["effort"] = object{"type": "adaptive"}, c.effort()
	}
	if request.Schema != nil {
		output["format"] = object{"type": "json_schema", "schema": jsontext.Value(request.Schema)}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
	return body
}

type message struct {
	Type    string `json:"type"`
	Stop    string `json:"stop_reason"`
	Content []struct {
		Text     string `json:"text"`
		Thinking string `json:"thinking"`
	} `json:"content"`
	Usage struct {
		Input   *int64 `json:"input_tokens"`
		Output  *int64 `json:"output_tokens"`
		Details struct {
			Thinking *int64 `json:"thinking_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

func (m message) reply() (Reply, bool) {
	reply := Reply{
		Refused: m.Stop == "refusal", Cut: m.Stop == "max_tokens" || m.Stop == "model_context_window_exceeded",
		InputTokens: reported(m.Usage.Input), OutputTokens: reported(m.Usage.Output), ThinkingTokens: reported(m.Usage.Details.Thinking),
	}
	for _, block := range m.Content {
		reply.Text += block.Text
		reply.Thinking += block.Thinking
	}
	return reply, m.Type == "message"
}
