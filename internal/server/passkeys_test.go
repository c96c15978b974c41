package server_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/replay"
)

const (
	wirePolicy = "ceiling: 100\noperators: [lucy, ana]\ntools: {wire: {cost: {price: args.amount}}}\n"
	wireRule   = "rules: [{name: large, effect: ask, over: 5.00, approvers: 2, signed: true}]\n"
)

// signers is an account whose two operators had passkeys before its rule was signed.
type signers struct {
	*servertest.Server
	t    *testing.T
	keys map[string]*passkeytest.Key
}

func startSigners(t *testing.T) *signers {
	s := &signers{Server: servertest.Start(t, wirePolicy), t: t, keys: map[string]*passkeytest.Key{}}
	s.Enrol("buyer", events.Agent)
	for _, name := range []string{"lucy", "ana"} {
		s.Enrol(name, events.Operator)
		s.keys[name] = s.newKey()
		require.Equal(t, http.StatusOK, s.post(name, "passkeys", s.keys[name].Enrolment(), nil))
	}
	_, err := s.Admin.PutPolicy(t.Context(), []byte(wirePolicy+wireRule), client.PolicyOptions{})
	require.NoError(t, err)
	return s
}

func (s *signers) newKey() *passkeytest.Key {
	return passkeytest.New(strings.Replace(s.URL(), "127.0.0.1", "localhost", 1))
}

func (s *signers) post(name, path string, body, answer any) (status int) {
	encoded, err := json.Marshal(body)
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL()+"/v1/"+path, bytes.NewReader(encoded))
	require.NoError(s.t, err)
	request.Close, request.Header = true, http.Header{"Authorization": {"Bearer " + s.Tokens[name].Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer func() { _ = response.Body.Close() }()
	if answer != nil {
		require.NoError(s.t, json.UnmarshalRead(response.Body, answer))
	}
	return response.StatusCode
}

func (s *signers) signature(name, path, digest string) client.SignRequest {
	var challenge client.Challenge
	require.Equal(s.t, http.StatusOK, s.post(name, path+"/challenge", client.ChallengeRequest{Digest: digest}, &challenge))
	return s.keys[name].Answer(challenge, digest)
}

func (s *signers) wire(work string) client.Order {
	order, err := s.As("buyer").Propose(s.t.Context(), client.Intent{Work: work, Tool: "wire", Arguments: `{"amount":9}`})
	require.NoError(s.t, err)
	return order
}

func TestASignatureIsOfNoUseForAnythingElse(t *testing.T) {
	s := startSigners(t)
	order, twin := s.wire("one"), s.wire("two")
	require.Equal(t, order.Digest, twin.Digest)
	path := "orders/" + order.ID
	good := s.signature("lucy", path, order.Digest)
	sooner, garbled := good, good
	sooner.ExpiresAt, garbled.Signature = good.ExpiresAt.Add(-time.Second), "not base64!"
	assert.Equal(t, http.StatusForbidden, s.post("lucy", "orders/"+twin.ID+"/sign", good, nil))
	assert.Equal(t, http.StatusForbidden, s.post("lucy", path+"/sign", sooner, nil))
	assert.Equal(t, http.StatusForbidden, s.post("ana", path+"/sign", good, nil))
	assert.Equal(t, http.StatusForbidden, s.post("buyer", path+"/sign", good, nil))
	assert.Equal(t, http.StatusBadRequest, s.post("lucy", path+"/sign", garbled, nil))

	own := s.keys["ana"].Origin
	s.keys["ana"].Origin = "http://localhost:1"
	assert.Equal(t, http.StatusForbidden, s.post("ana", path+"/sign", s.signature("ana", path, order.Digest), nil), "another port of the host")
	s.keys["ana"].Origin = own

	require.Equal(t, http.StatusOK, s.post("lucy", path+"/sign", good, nil))
	s.Restart()
	require.Equal(t, http.StatusOK, s.post("ana", path+"/sign", s.signature("ana", path, order.Digest), &order))
	assert.Equal(t, []any{events.StatusApproved, true, true}, []any{order.Status, order.Approvals[0].Signed, order.Approvals[1].Signed})
}

func TestAPasskeySignsInOnce(t *testing.T) {
	s := startSigners(t)
	answer := func(key *passkeytest.Key) client.SignRequest {
		challenge, code, err := s.Service().ChallengeForSignIn()
		require.NoError(t, err)
		return key.Answer(challenge, code)
	}
	signIn := func(account string, request client.SignRequest) error {
		_, _, err := s.Service().SignInWithPasskey(t.Context(), account, request)
		return err
	}
	good, late, impostor := answer(s.keys["lucy"]), answer(s.keys["lucy"]), s.newKey()
	impostor.ID = s.keys["lucy"].ID
	require.Error(t, signIn("other", good))
	require.Error(t, signIn("default", answer(impostor)))
	require.Error(t, signIn("default", answer(s.newKey())))
	require.NoError(t, signIn("default", good))
	require.Error(t, signIn("default", good))
	s.Clock.Advance(11 * time.Minute)
	require.Error(t, signIn("default", late))
}

func TestAWeakerPolicyWaitsAgainAfterTheSigningKeyIsReplaced(t *testing.T) {
	s := startSigners(t)
	version, err := s.Admin.PutPolicy(t.Context(), []byte(wirePolicy), client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	require.Equal(t, []any{2, "waiting"}, []any{version.Version, version.Pending.Status})
	notice := func() service.AccountNotice {
		source, err := s.Service().Notifications(t.Context(), "default")
		require.NoError(t, err)
		notices, err := source.AccountNotices(t.Context())
		require.NoError(t, err)
		require.Len(t, notices, 1)
		return notices[0]
	}
	first := notice()
	require.Error(t, s.Service().RefuseAsTold(t.Context(), "default.1.guess", ""))

	s.Stop()
	s.Clock.Advance(events.ChangeWait)
	_, err = server.RotateKey(t.Context(), s.Config)
	require.NoError(t, err)
	s.Launch()
	second := notice()
	assert.NotEqual(t, first.ID, second.ID, "operators are told again, with a link that works")
	change, err := s.Service().ToldChange(t.Context(), strings.TrimPrefix(second.Path, "/refuse?code="))
	require.NoError(t, err)
	assert.Equal(t, "waiting", change.Status)

	s.Clock.Advance(events.ChangeWait)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		source, _, err := s.Admin.Policy(t.Context())
		require.NoError(c, err)
		assert.Equal(c, wirePolicy, string(source))
	}, 30*time.Second, 50*time.Millisecond)
	var log bytes.Buffer
	require.NoError(t, s.Admin.Export(t.Context(), &log))
	report, err := replay.Verify(replay.Lines(&log), replay.Options{})
	require.NoError(t, err)
	assert.Len(t, report.Waited, 1)
}
