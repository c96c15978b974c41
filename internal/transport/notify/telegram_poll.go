package notify

import (
	"context"
	"encoding/json" // the library's types are written for it
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"
)

const (
	pollTimeout    = 20 * time.Second
	maxUpdates     = 100
	maxAnswerBytes = 16 << 20
)

// poller asks for updates itself, since the library's loop confirms each one
// before it has been dealt with.
type poller struct {
	*telegram
	key string
	// offset confirms what has been answered. Telegram keeps the rest.
	offset int64
	// drained is when Telegram last had nothing more for us. A press carries no
	// date, so this is the earliest at which the next can have been made.
	drained time.Time
	// wait is zero after any gap, to learn at once whether something is queued.
	wait time.Duration
}

func (t *telegram) poll(ctx context.Context) error {
	p := poller{telegram: t, key: fmt.Sprintf("drained.%d", t.bot.ID())}
	if _, err := t.channel.store.get(ctx, p.key, &p.drained); err != nil {
		return err
	}
	for ctx.Err() == nil && t.secretIs(t.secret, t.token) {
		t.channel.retrier.persist(ctx, func() error {
			if !t.secretIs(t.secret, t.token) {
				return nil
			}
			return p.once(ctx)
		})
	}
	return errTokenChanged
}

func (p *poller) once(ctx context.Context) error {
	wait, asked := p.wait, p.source.Now()
	p.wait = 0
	updates, err := p.fetch(ctx, wait)
	if err != nil {
		return err
	}
	answered := p.source.Now()
	if answered.Sub(asked) > wait+requestTimeout {
		answered = asked // the machine slept, and the answer may be that old
	}
	p.offset = 0 // it is confirmed now, and after a quiet week the ids start anywhere
	for _, raw := range updates {
		if err := p.take(ctx, raw); err != nil {
			return err
		}
	}
	if len(updates) == maxUpdates {
		return nil
	}
	p.drained, p.wait = answered, pollTimeout
	return p.channel.store.put(ctx, p.key, p.drained)
}

// take passes over an update that cannot be read, which would otherwise come back for ever.
func (p *poller) take(ctx context.Context, raw json.RawMessage) error {
	var head struct {
		ID int64 `json:"update_id"`
	}
	if err := json.Unmarshal(raw, &head); err != nil {
		return errors.New("an update from Telegram has no id")
	}
	var update models.Update
	if json.Unmarshal(raw, &update) == nil {
		if err := p.answer(ctx, &update, p.drained); err != nil {
			return err
		}
	}
	p.offset = head.ID + 1
	return nil
}

type updatesAnswer struct {
	OK          bool              `json:"ok"`
	Result      []json.RawMessage `json:"result"`
	Description string            `json:"description"`
	Parameters  struct {
		RetryAfter int `json:"retry_after"`
	} `json:"parameters"`
}

func (p *poller) fetch(ctx context.Context, wait time.Duration) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+requestTimeout)
	defer cancel()
	form := url.Values{
		"offset": {strconv.FormatInt(p.offset, 10)}, "limit": {strconv.Itoa(maxUpdates)},
		"timeout": {strconv.Itoa(int(wait.Seconds()))}, "allowed_updates": {`["message","callback_query"]`},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.api+"/bot"+p.token+"/getUpdates", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, errors.New("TELEGRAM_API_URL is not a URL; correct it, or unset it")
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := p.botAPI.Do(request)
	if err != nil {
		return nil, p.failed(err)
	}
	defer response.Body.Close()
	var answer updatesAnswer
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer) == nil && answer.OK {
		return answer.Result, nil
	}
	f := p.safely(p.use, fmt.Errorf("getUpdates answered %d %s", response.StatusCode, answer.Description))
	if response.StatusCode == http.StatusConflict {
		f.text += "; another program polls this bot or has set its webhook, and takes operators' answers: give this account a bot of its own"
	}
	f.refused, f.retryAfter = refuses(response.StatusCode), time.Duration(answer.Parameters.RetryAfter)*time.Second
	return nil, f
}
