package chat

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const openAIURL = "https://api.openai.com/v1"

func (c Config) openAI(key string) Model {
	to := endpoint{c, strings.TrimRight(cmp.Or(c.URL, openAIURL), "/") + "/chat/completions", key, http.Header{}}
	if key != "" {
		to.header.Set("Authorization", "Bearer "+key)
	}
	return func(ctx context.Context, request Request) (Reply, error) {
		return post[completion](ctx, to, c.completionRequest(request))
	}
}

func (c Config) completionRequest(request Request) object {
	var messages []object
	if request.System != "" {
		messages = append(messages, object{"role": "system", "content": request.System})
	}
	for i, turn := range request.Turns {
		messages = append(messages, object{"role": role(i), "content": turn})
	}
	body := object{"model": c.Model, "messages": messages}
	if c.URL == "" || strings.HasPrefix(c.URL, openAIURL) {
		body["max_completion_tokens"] = c.MaxTokens
	} else {
		body["max_tokens"] = c.MaxTokens // the older name, which compatible servers know
		if c.Thinking != "" {            // the switch of llama.cpp and vLLM, which OpenAI refuses
			body["chat_template_kwargs"] = object{"enable_thinking": c.Thinking != "off"}
		}
	}
	if c.Thinking != "" {
		body["reasoning_effort"] = c.effort()
	}
	if request.Schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "strict": true, "schema": jsontext.Value(request.Schema)}}
	}
	return body
}

type completion struct {
	Choices []struct {
		Finish  string `json:"finish_reason"`
		Message *struct {
			Content string `json:"content"`
			Refusal string `json:"refusal"`
			// Thinking, as llama.cpp and Ollama call it.
			ReasoningContent string `json:"reasoning_content"`
			Reasoning        string `json:"reasoning"`
		} `json:"message"`
	} `json:"choices"`
	Usage struct {
		Input   *int64 `json:"prompt_tokens"`
		Output  *int64 `json:"completion_tokens"`
		Details struct {
			Thinking *int64 `json:"reasoning_tokens"`
		} `json:"completion_tokens_details"`
	} `json:"usage"`
}

func (c completion) reply() (Reply, bool) {
	if len(c.Choices) == 0 || c.Choices[0].Message == nil || c.Choices[0].Finish == "error" {
		return Reply{}, false
	}
	said, finish := c.Choices[0].Message, c.Choices[0].Finish
	text, thinking := splitThinking(said.Content)
	return Reply{
		Text: cmp.Or(text, said.Refusal), Thinking: cmp.Or(thinking, said.ReasoningContent, said.Reasoning),
		Refused: said.Refusal != "" || finish == "content_filter", Cut: finish == "length",
		InputTokens: reported(c.Usage.Input), OutputTokens: reported(c.Usage.Output), ThinkingTokens: reported(c.Usage.Details.Thinking),
	}, true
}

// splitThinking takes out thinking that a server left in the reply. The opening
// tag may have been part of the prompt, and the closing one cut off.
func splitThinking(content string) (text, thinking string) {
	rest, opened := strings.CutPrefix(strings.TrimSpace(content), "<think>")
	thinking, text, closed := strings.Cut(rest, "</think>")
	if !opened && !closed {
		return content, ""
	}
	return strings.TrimSpace(text), strings.TrimSpace(thinking)
}
