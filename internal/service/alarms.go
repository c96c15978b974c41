package service

import (
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// Alarms lists the account's latest alarms, newest first.
func (c *Caller) Alarms(ctx context.Context) (client.AlarmList, error) {
	alarms, err := get(ctx, c, decide.ToReadAll, decide.Alarms)
	list := client.AlarmList{Alarms: []client.Alarm{}}
	for _, alarm := range slices.Backward(alarms) {
		list.Alarms = append(list.Alarms, client.Alarm(alarm))
	}
	return list, err
}
