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
	return get(ctx, c, decide.ToReadAll, c.alarmList)
}

// Acknowledge records that the caller has seen some alarms, and lists all as that leaves them.
func (c *Caller) Acknowledge(ctx context.Context, request client.AcknowledgeRequest) (client.AlarmList, error) {
	var list client.AlarmList
	acknowledge := command(c, decide.Acknowledge, request.Alarms)
	acknowledge.Then = func(s *decide.State) { list = c.alarmList(s) }
	if _, err := c.tenant.do(ctx, acknowledge); err != nil {
		return client.AlarmList{}, err
	}
	return list, nil
}

func (c *Caller) alarmList(s *decide.State) client.AlarmList {
	list := client.AlarmList{Alarms: []client.Alarm{}, MayAcknowledge: decide.Acknowledges(s, c.credential)}
	for _, alarm := range slices.Backward(decide.Alarms(s)) {
		list.Alarms = append(list.Alarms, presentAlarm(alarm))
	}
	return list
}

func presentAlarm(a state.Alarm) client.Alarm {
	return client.Alarm{
		ID: a.ID, Kind: a.Kind, At: a.At, Order: a.Order, Agent: a.Agent, Detail: a.Detail, Count: a.Count,
		Next: decide.NextStep(a.Kind), AcknowledgedBy: a.AcknowledgedBy, AcknowledgedAt: a.AcknowledgedAt,
	}
}

func unacknowledged(s *decide.State) (count int) {
	for _, alarm := range decide.Alarms(s) {
		if alarm.AcknowledgedBy == "" {
			count++
		}
	}
	return count
}
