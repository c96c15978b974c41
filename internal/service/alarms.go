package service

import (
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// Alarms lists the account's latest alarms, newest first.
func (c *Caller) Alarms(ctx context.Context) (client.AlarmList, error) {
	var alarms []state.Alarm
	_, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		alarms = decide.Alarms(s)
		return nil
	})
	list := client.AlarmList{Alarms: []client.Alarm{}}
	for _, alarm := range slices.Backward(alarms) {
		list.Alarms = append(list.Alarms, client.Alarm(alarm))
	}
	return list, err
}
