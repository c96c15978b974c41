package httpapi

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
)

// Over HTTP/2 a body ends with its stream, which may bring more, or be reset, after the stated length.
func TestABodyIsReadToItsEnd(t *testing.T) {
	for name, rest := range map[string]io.Reader{"reset": iotest.ErrReader(errors.New("reset")), "longer": strings.NewReader(" ")} {
		r := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(strings.NewReader("{}"), rest))
		r.ContentLength = 2
		_, err := readBody(httptest.NewRecorder(), r)
		assert.ErrorContains(t, err, "The body broke off", name)
	}
}
