package httpapi_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestManual(t *testing.T) {
	s := openShop(t)
	manual, err := os.ReadFile("../../../docs/reference/api.md")
	require.NoError(t, err)
	for path := range s.contract.Paths {
		assert.Contains(t, string(manual), path+"`")
	}

	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the examples need curl")
	}
	var order client.Order
	var statuses []string
	for _, example := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		command := exec.CommandContext(t.Context(), "sh", "-c", example[1])
		command.Env = []string{
			"PATH=" + os.Getenv("PATH"), "COUNTERSIGN_URL=" + s.url, "ID=" + order.ID, "DIGEST=" + order.Digest,
			"AGENT_TOKEN=" + s.tokens["agent"], "OPERATOR_TOKEN=" + s.tokens["operator"],
		}
		output, err := command.Output()
		require.NoError(t, err)
		order = as[client.Order](t, reply{body: output})
		statuses = append(statuses, string(order.Status))
	}
	require.Len(t, statuses, 3)
	assert.Equal(t, []string{"DRAFT", "CONFIRMED"}, []string{statuses[0], statuses[2]})
	assert.Len(t, s.supplier.Orders(), 1)
}
