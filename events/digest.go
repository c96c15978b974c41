package events

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign-ledger/countersign/internal/text/quickjson"
)

// Target says where and how an order is sent. It holds neither timing nor the
// value of any secret. It is zero for a tool that has no destination.
type Target struct {
	Destination string `json:"destination"`
	Protocol    string `json:"protocol"`
	// URL and the headers may hold "{order}", which stands for the order's id,
	// and "${NAME}", which stands for a secret.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	// Method and Encoding are set for the http protocol only.
	Method   string `json:"method,omitzero"`
	Encoding string `json:"encoding,omitzero"`
	// InPath names the arguments that are in the URL, and so not in the body.
	InPath []string `json:"in_path,omitempty"`
	// OrderIDIn is the field of the body that carries the order's id. A dot leads into an object.
	OrderIDIn string `json:"order_id_in,omitzero"`
	OAuth2    OAuth2 `json:"oauth2,omitzero"`
}

// OAuth2 says how an access token is obtained, by the client credentials grant.
// TokenURL, ClientID and ClientSecret may hold "${NAME}".
type OAuth2 struct {
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	Scopes       []string `json:"scopes,omitempty"`
	Audience     string   `json:"audience,omitzero"`
	// SecretInBody sends the id and secret as form fields, and not as Basic authentication.
	SecretInBody bool `json:"secret_in_body,omitzero"`
}

// IsZero reports whether no token is needed.
func (o OAuth2) IsZero() bool { return o.TokenURL == "" }

// IsZero reports whether there is no destination.
func (t Target) IsZero() bool { return t.Destination == "" }

// The protocols of a [Target].
const (
	ProtocolReceipt = "receipt"
	ProtocolHTTP    = "http"
)

// Pin names the version of a record that an order was prepared against.
type Pin struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Version is the record's own "version" field, as text, which the request
	// carries as If-Match. Without that field, Hash is the record's [Hash].
	Version string `json:"version,omitzero"`
	Hash    string `json:"hash,omitzero"`
}

// Private says which arguments are keyed hashes of values kept outside the log.
type Private struct {
	Names []string `json:"names"`
	// Schema is the hash of the schema that the values met. A recheck has only
	// their hashes, so it needs that same schema.
	Schema string `json:"schema,omitzero"`
}

// StandsFor reports whether what the log has of a private argument is for the value with some
// keyed hash. It is that hash, or a shell line whose last line is a comment that holds it.
func StandsFor(logged JSON, hash string) bool {
	return string(logged) == `"`+hash+`"` || strings.HasSuffix(string(logged), `\n# `+hash+`"`)
}

// IsZero reports whether no argument is private.
func (p Private) IsZero() bool { return len(p.Names) == 0 }

// Effect is everything that bears on what an order does. An approval covers
// one effect exactly.
type Effect struct {
	Tool      string   `json:"tool"`
	Arguments JSON     `json:"arguments"`
	Amount    Amount   `json:"amount"`
	Currency  Currency `json:"currency"`
	Target    Target   `json:"target,omitzero"`
	Pin       Pin      `json:"pin,omitzero"`
	Private   Private  `json:"private,omitzero"`
}

// RunByCaller reports whether the agent claims the effect and runs it itself.
// The service sends any other to its destination.
func (e Effect) RunByCaller() bool { return e.Target.IsZero() }

// DigestOfCanonical is [Effect.Digest] where the arguments are known to be canonical, and so are not read again.
func (e Effect) DigestOfCanonical() (string, error) {
	// The members are written in the order of their names.
	data := strconv.AppendInt(append(make([]byte, 0, 512), `{"amount":`...), int64(e.Amount), 10)
	data = append(append(data, `,"arguments":`...), cmp.Or(e.Arguments, "null")...)
	data, err := jsontext.AppendQuote(append(data, `,"currency":`...), e.Currency)
	if err == nil && e.Pin != (Pin{}) {
		data, err = appendCanonical(append(data, `,"pin":`...), e.Pin)
	}
	if err == nil && !e.Private.IsZero() {
		data, err = appendCanonical(append(data, `,"private":`...), e.Private)
	}
	if err == nil && !e.Target.IsZero() {
		data, err = appendCanonical(append(data, `,"target":`...), e.Target)
	}
	data, badTool := jsontext.AppendQuote(append(data, `,"tool":`...), e.Tool)
	return Hash(append(data, '}')), cmp.Or(err, badTool)
}

// Digest is the SHA-256, in hex, of the effect's canonical JSON.
func (e Effect) Digest() (string, error) {
	data, err := appendCanonical(nil, e)
	if err != nil {
		return "", err
	}
	return Hash(data), nil
}

func appendCanonical(b []byte, value any) ([]byte, error) {
	data, err := quickjson.Append(make([]byte, 0, 256), value)
	canonical := jsontext.Value(data)
	err = cmp.Or(err, canonical.Canonicalize())
	return append(b, canonical...), err
}

// Hash is the SHA-256 of data, in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	var digits [2 * sha256.Size]byte
	hex.Encode(digits[:], sum[:])
	return string(digits[:])
}

var orderNamespace = uuid.MustParse("c7a1b7de-5e6d-4f0b-9c53-0c0de51617ed")

// OrderID derives a proposal's order id: the UUIDv5, as 32 hex digits, of the
// canonical JSON array [account, agent, work, call, digest, supersedes].
func OrderID(account string, p Proposed) (string, error) {
	// A list of strings is canonical as it is written.
	name, err := quickjson.Append(make([]byte, 0, 192), []string{account, p.Agent, p.Work, p.Call, p.Digest, p.Supersedes})
	if err != nil {
		return "", err
	}
	id := uuid.NewSHA1(orderNamespace, name)
	return hex.EncodeToString(id[:]), nil
}
