package sdk

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const anthropicURL = "https://api.anthropic.com"

func openAnthropic(c config, key string) chat.Model {
	options := []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(strings.TrimRight(cmp.Or(c.URL, anthropicURL), "/"), "/v1")),
		option.WithHTTPClient(transport{c, key}), option.WithMaxRetries(c.Retries), option.WithoutOpenTelemetry(),
		// Without a timeout of its own, the SDK refuses a large limit on tokens.
		option.WithRequestTimeout(c.Timeout + time.Minute),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	service := anthropic.NewMessageService(options...)
	return func(ctx context.Context, request chat.Request) (chat.Reply, error) {
		message, err := service.New(ctx, c.messageParams(request), outputFormat(request.Schema)...)
		if refused, ok := errors.AsType[*anthropic.Error](err); ok {
			e, _ := open([]byte(refused.RawJSON()))
			return chat.Reply{}, errors.New(e.Error.Message)
		} else if err != nil {
			return chat.Reply{}, err
		}
		return messageReply(message), nil
	}
}

// outputFormat sets the schema as it is written, since a map would lose the
// order of its members, and the model writes them in that order.
func outputFormat(schema []byte) []option.RequestOption {
	if schema == nil {
		return nil
	}
	return []option.RequestOption{option.WithJSONSet("output_config.format", map[string]any{"type": "json_schema", "schema": stdjson.RawMessage(schema)})}
}

func (c config) messageParams(request chat.Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{Model: c.Model, MaxTokens: int64(c.MaxTokens)}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System}}
	}
	for i, turn := range request.Turns {
		speaker := anthropic.NewUserMessage
		if i%2 == 1 {
			speaker = anthropic.NewAssistantMessage
		}
		params.Messages = append(params.Messages, speaker(anthropic.NewTextBlock(turn)))
	}
	if c.Temperature != nil {
		params.Temperature = anthropic.Float(*c.Temperature)
	}
	c.setThinking(&params)
	return params
}

func (c config) setThinking(params *anthropic.MessageNewParams) {
	switch {
	case c.Thinking == "":
	case c.Thinking == "off":
		params.Thinking.OfDisabled = &anthropic.ThinkingConfigDisabledParam{}
	case c.budget() > 0:
		params.Thinking = anthropic.ThinkingConfigParamOfEnabled(int64(c.budget()))
	default:
		params.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
		params.OutputConfig.Effort = anthropic.OutputConfigEffort(c.effort())
	}
}

func messageReply(message *anthropic.Message) chat.Reply {
	usage := message.Usage
	reply := chat.Reply{
		Refused:        message.StopReason == anthropic.StopReasonRefusal,
		Cut:            message.StopReason == anthropic.StopReasonMaxTokens || message.StopReason == "model_context_window_exceeded",
		InputTokens:    reported(usage.JSON.InputTokens.Valid(), usage.InputTokens),
		OutputTokens:   reported(usage.JSON.OutputTokens.Valid(), usage.OutputTokens),
		ThinkingTokens: reported(usage.OutputTokensDetails.JSON.ThinkingTokens.Valid(), usage.OutputTokensDetails.ThinkingTokens),
	}
	for _, block := range message.Content {
		reply.Text += block.Text
		reply.Thinking += block.Thinking
	}
	return reply
}
