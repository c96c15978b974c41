package natsapi_test

import (
	"testing"

	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/transport/natsapi"
)

type unwritable struct{}

func (unwritable) MarshalJSON() ([]byte, error) { panic("the cause") }

func TestAPanicWhileWritingAnAnswerFailsOnlyItsRequest(t *testing.T) {
	natsapi.AnswerAlso(t, "unwritable", unwritable{})
	reply, err := embedded(t).agent("buyer").request("unwritable", "")
	require.NoError(t, err)
	assert.Equal(t, "internal", reply.Header.Get(micro.ErrorHeader))
	assert.NotContains(t, string(reply.Data), "the cause")
}
