package supplier

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxBodyBytes = 2 << 20 // the ledger's largest request, with room for filled fields
	maxIDBytes   = 256     // the ledger's ids take 32

	accepted = "ACCEPTED"
	rejected = "REJECTED"
)

func (s *Supplier) servePost(w http.ResponseWriter, r *http.Request) {
	faults := *s.faults.Load()
	id := r.PathValue("id")
	if len(id) > maxIDBytes || !utf8.ValidString(id) {
		http.Error(w, fmt.Sprintf("An order's id must be UTF-8 of at most %d bytes.", maxIDBytes), http.StatusBadRequest)
		return
	}
	body, invalid := readBody(w, r)
	stored, err := s.record(offer(id, body, faults), faults.Stall)
	switch {
	case faults.LoseReply || faults.Ignore:
		panic(http.ErrAbortHandler) // net/http closes the connection and writes nothing
	case err != nil:
		unavailable(w, err)
	case invalid != nil:
		http.Error(w, invalid.detail, invalid.status)
	case !sameJSON(stored.body, body):
		http.Error(w, "This id belongs to an order with another body. Send that body again, or use a new id.", http.StatusConflict)
	default:
		writeReceipt(w, stored, faults)
	}
}

// offer is what a POST asks to have stored. Without a body it is only counted.
func offer(id, body string, faults Faults) entry {
	switch {
	case body == "" || faults.Ignore:
		return entry{id: id}
	case faults.Reject:
		return entry{id: id, body: body, status: rejected}
	default:
		return entry{id: id, body: body, status: accepted}
	}
}

func (s *Supplier) serveLookup(w http.ResponseWriter, r *http.Request) {
	faults := *s.faults.Load()
	if faults.NoLookup {
		unavailable(w, errors.New("lookups are switched off"))
		return
	}
	stored, err := s.find(r.PathValue("id"))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		http.Error(w, "No order has this id.", http.StatusNotFound)
	case err != nil:
		unavailable(w, err)
	default:
		writeReceipt(w, stored, faults)
	}
}

type invalidBody struct {
	status int
	detail string
}

func readBody(w http.ResponseWriter, r *http.Request) (string, *invalidBody) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", &invalidBody{http.StatusRequestEntityTooLarge, fmt.Sprintf("The body must be at most %d bytes.", maxBodyBytes)}
	}
	if value := jsontext.Value(body); err != nil || value.Kind() != '{' || !value.IsValid() {
		return "", &invalidBody{http.StatusBadRequest, "The body must be one JSON object, in UTF-8, with no name repeated."}
	}
	return string(body), nil
}

// writeReceipt splices the body in, because an encoder would rewrite its bytes.
func writeReceipt(w http.ResponseWriter, order entry, faults Faults) {
	proposal := order.body
	if faults.WrongReceipt {
		proposal = `{"instead_of":` + proposal + `}`
	}
	operation, _ := json.Marshal(order.id) // every string can be encoded
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"operation":%s,"proposal":%s,"status":"%s"}`+"\n", operation, proposal, order.status)
}

func unavailable(w http.ResponseWriter, cause error) {
	http.Error(w, fmt.Sprintf("Try again later: %v.", cause), http.StatusServiceUnavailable)
}
