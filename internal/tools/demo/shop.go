package demo

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	example "github.com/countersign-ledger/countersign/examples/shop"
)

const (
	vanilla    = "SKU-VANILLA"
	strawberry = "SKU-STRAWBERRY"
	products   = "products"

	exampleSupplierURL = "http://127.0.0.1:9000"
)

var automaticLimitLine = regexp.MustCompile(`(?m)^automatic_limit: *\S+`)

// Stage is a running service, whose account has no orders yet, and a running
// supplier with an empty database.
type Stage struct {
	URL, AdminToken               string
	SupplierURL, SupplierDatabase string
	// Restart stops the service, starts it on the same log and returns its URL.
	Restart func(context.Context) (url string, err error)
}

// shop is the example installed on a stage, with a client for each of its parts.
type shop struct {
	Stage
	agentToken, lucyToken string
	admin, agent, lucy    *client.Client
}

func (s *shop) open(ctx context.Context) (err error) {
	if s.admin, err = client.New(s.URL, s.AdminToken); err != nil {
		return err
	}
	if _, err := s.admin.PutPolicy(ctx, shopPolicy(s.SupplierURL, "0"), client.PolicyOptions{Raise: true}); err != nil {
		return err
	}
	if err := s.stock(ctx); err != nil {
		return err
	}
	agent, err := s.admin.CreateToken(ctx, client.TokenRequest{Name: "buyer", Role: events.Agent})
	if err != nil {
		return err
	}
	lucy, err := s.admin.CreateToken(ctx, client.TokenRequest{Name: "lucy", Role: events.Operator})
	if err != nil {
		return err
	}
	s.agentToken, s.lucyToken = agent.Token, lucy.Token
	return s.connect()
}

func (s *shop) stock(ctx context.Context) error {
	var records map[string]events.JSON
	if err := json.Unmarshal(example.Products, &records); err != nil {
		return err
	}
	for _, sku := range slices.Sorted(maps.Keys(records)) {
		if _, err := s.admin.PutRecord(ctx, products, client.Record{Name: sku, Value: records[sku]}); err != nil {
			return err
		}
	}
	return nil
}

// connect points the clients at the service's present URL.
func (s *shop) connect() (err error) {
	s.disconnect()
	if s.admin, err = client.New(s.URL, s.AdminToken); err != nil {
		return err
	}
	if s.agent, err = client.New(s.URL, s.agentToken); err != nil {
		return err
	}
	s.lucy, err = client.New(s.URL, s.lucyToken)
	return err
}

func (s *shop) disconnect() {
	for _, c := range []*client.Client{s.admin, s.agent, s.lucy} {
		if c != nil {
			c.Close()
		}
	}
}

func shopPolicy(supplierURL, automaticLimit string) []byte {
	source := bytes.ReplaceAll(example.Policy, []byte(exampleSupplierURL), []byte(supplierURL))
	return automaticLimitLine.ReplaceAllLiteral(source, []byte("automatic_limit: "+automaticLimit))
}

func tubs(quantity int, sku string) client.Intent {
	return client.Intent{Work: "monday", Tool: "order_stock", Arguments: events.JSON(fmt.Sprintf(`{"sku":%q,"quantity":%d}`, sku, quantity))}
}
