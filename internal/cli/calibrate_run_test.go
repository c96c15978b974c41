//go:build unix

package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// modelServer always orders nothing, and refuses the request with one number.
func modelServer(t *testing.T, refusing int32) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if requests.Add(1) == refusing {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"choices":[{"finish_reason":"stop","message":{"content":"{\"answer\":0,\"confidence\":0.95}"}}]}`)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestCalibrateRunResumes(t *testing.T) {
	url, requests := modelServer(t, 4)
	dir, run := t.TempDir(), "countersign calibrate run --model m --out a.csv --count 2 --url "+url
	output, code := calibrateIn(t, dir, run)
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "(check OPENAI_API_KEY). a.csv holds 3 of 12 replies")
	output, _ = calibrateIn(t, dir, run+" --temperature 0.2")
	assert.Contains(t, output, "other settings (temperature)")
	output, _ = calibrateIn(t, dir, run+" --json")
	assert.JSONEq(t, `{"replies":12,"planned":12,"resumed":3,"unparsed":0,"refused":0,"cut":0}`, output)
	assert.EqualValues(t, 13, requests.Load())
}

func TestCalibrationManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/guides/calibration.md")
	require.NoError(t, err)
	url, _ := modelServer(t, 0)
	dir, all := t.TempDir(), ""
	for _, block := range shellBlock.FindAllStringSubmatch(string(manual), -1) {
		script := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).ReplaceAllString(block[1], url)
		output, code := calibrateIn(t, dir, strings.ReplaceAll(script, "calibrate run", "calibrate run --count 2"))
		require.Zero(t, code, output)
		all += output
	}
	assert.Contains(t, all, "qwen3-working: 10 samples of 2 situations")
}
