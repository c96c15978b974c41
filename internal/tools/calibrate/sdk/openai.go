package sdk

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const openAIURL = "https://api.openai.com/v1"

func openOpenAI(c config, key string) chat.Model {
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(c.URL, openAIURL)), option.WithHTTPClient(transport{c, key}), option.WithMaxRetries(c.Retries),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if c.Thinking != "" && !c.atOpenAI() { // the switch of llama.cpp and vLLM, which OpenAI refuses
		options = append(options, option.WithJSONSet("chat_template_kwargs.enable_thinking", c.Thinking != "off"))
	}
	service := openai.NewChatCompletionService(options...)
	return func(ctx context.Context, request chat.Request) (chat.Reply, error) {
		completion, err := service.New(ctx, c.completionParams(request))
		if refused, ok := errors.AsType[*openai.Error](err); ok {
			return chat.Reply{}, errors.New(refused.Message)
		} else if err != nil {
			return chat.Reply{}, err
		}
		return completionReply(completion), nil
	}
}

func (c config) atOpenAI() bool { return c.URL == "" || strings.HasPrefix(c.URL, openAIURL) }

func (c config) completionParams(request chat.Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: c.Model, Messages: completionMessages(request), ReasoningEffort: openai.ReasoningEffort(c.effort())}
	if c.atOpenAI() {
		params.MaxCompletionTokens = openai.Int(int64(c.MaxTokens))
	} else { // the older name, which compatible servers know
		params.MaxTokens = openai.Int(int64(c.MaxTokens))
	}
	if c.Temperature != nil {
		params.Temperature = openai.Float(*c.Temperature)
	}
	if request.Schema != nil {
		params.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{
			JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Strict: openai.Bool(true), Schema: stdjson.RawMessage(request.Schema)},
		}
	}
	return params
}

func completionMessages(request chat.Request) (messages []openai.ChatCompletionMessageParamUnion) {
	if request.System != "" {
		messages = append(messages, openai.SystemMessage(request.System))
	}
	for i, turn := range request.Turns {
		if i%2 == 0 {
			messages = append(messages, openai.UserMessage(turn))
		} else {
			messages = append(messages, openai.AssistantMessage(turn))
		}
	}
	return messages
}

func completionReply(completion *openai.ChatCompletion) chat.Reply {
	choice, usage := completion.Choices[0], completion.Usage
	text, thinking := splitThinking(choice.Message.Content)
	for _, name := range []string{"reasoning_content", "reasoning"} { // as llama.cpp and Ollama call it
		if thinking == "" {
			_ = json.Unmarshal([]byte(choice.Message.JSON.ExtraFields[name].Raw()), &thinking) // most servers send neither
		}
	}
	details := usage.CompletionTokensDetails
	return chat.Reply{
		Text: cmp.Or(text, choice.Message.Refusal), Thinking: thinking,
		Refused: choice.Message.Refusal != "" || choice.FinishReason == "content_filter", Cut: choice.FinishReason == "length",
		InputTokens:    reported(usage.JSON.PromptTokens.Valid(), usage.PromptTokens),
		OutputTokens:   reported(usage.JSON.CompletionTokens.Valid(), usage.CompletionTokens),
		ThinkingTokens: reported(details.JSON.ReasoningTokens.Valid(), details.ReasoningTokens),
	}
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
