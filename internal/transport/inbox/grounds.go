package inbox

import "github.com/countersign-ledger/countersign/internal/service"

// recordChanges lists the fields in which a record differs from what an order found.
func recordChanges(r service.PastRecord) ([]change, error) {
	was, err := fields(r.Value)
	if err != nil {
		return nil, err
	}
	now, err := fields(r.Today)
	return differences(was, now), err
}
