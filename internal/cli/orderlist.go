package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	widestName       = 16 // of an agent or its work, when room is short
	leastDescription = 28 // enough to tell what an order is for
)

var statusInk = map[events.Status]ink{
	events.StatusDraft: yellow, events.StatusApproved: cyan, events.StatusSending: cyan,
	events.StatusConfirmed: green, events.StatusUnknown: red, events.StatusRejected: red,
	events.StatusDeclined: "", events.StatusExpired: "", events.StatusRevoked: "",
}

func orderList(page client.OrderPage, on screen, now time.Time) text {
	if len(page.Orders) == 0 {
		return line("No orders.")
	}
	list := orderGrid(page.Orders, now)
	if on.width == 0 {
		return list.text() + holdList(page.Orders, on) + nextPage(page.Next)
	}
	return fittedOrders(list, page.Orders, on) + holdList(page.Orders, on) + nextPage(page.Next)
}

func orderGrid(orders []client.Order, now time.Time) grid {
	rows := [][]string{{"ID", "AGE", "STATUS", "HOLD", "AMOUNT", "AGENT", "WORK", "DESCRIPTION"}}
	for _, order := range orders {
		rows = append(rows, []string{shortID(order.ID), age(now.Sub(order.CreatedAt)), string(order.Status), cmp.Or(order.Hold, "-"),
			money(order.Amount, order.Currency), order.Agent, order.Work, cmp.Or(order.Description, order.Tool)})
	}
	return newGrid(rows)
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func holdList(orders []client.Order, on screen) (holds text) {
	for _, order := range orders {
		if order.Hold != "" {
			holds += on.hanging(shortID(order.ID), fmt.Sprintf("is held (%s): %s", order.Hold, order.HoldDetail), yellow)
		}
	}
	if holds == "" {
		return ""
	}
	return "\n" + holds
}

// fittedOrders never cuts an id, a status or an amount. Where even a short
// description does not fit beside them, it goes below.
func fittedOrders(list grid, orders []client.Order, on screen) (out text) {
	dropped := fitOrders(&list, on.width)
	status, amount := slices.Index(list.rows[0], "STATUS"), slices.Index(list.rows[0], "AMOUNT")
	for row := range list.rows {
		cells := list.padded(row)
		cells[amount] = fmt.Sprintf("%*s", list.widths[amount], list.rows[row][amount])
		if row == 0 {
			out += text(on.paint(bold, strings.Join(cells, gutter)) + "\n")
			continue
		}
		order := orders[row-1]
		cells[status] = on.paint(statusInk[order.Status], cells[status])
		out += text(strings.Join(cells, gutter) + "\n")
		if !slices.Contains(list.rows[0], "DESCRIPTION") {
			out += text(gutter + safetext.Cut(safetext.Text(cmp.Or(order.Description, order.Tool)), on.width-len(gutter)) + "\n")
		}
	}
	if len(dropped) > 0 {
		out += "\n" + on.hanging("Not shown:", strings.Join(dropped, ", ")+". See `countersign show ID`.", faint)
	}
	return out
}

// fitOrders narrows the grid to a width, and returns the columns left out.
func fitOrders(list *grid, width int) (dropped []string) {
	column := func(header string) int { return slices.Index(list.rows[0], header) }
	list.drop(column("HOLD")) // each hold is explained below the table
	if list.width() <= width {
		return nil
	}
	whole := list.widths[column("DESCRIPTION")]
	for header, most := range map[string]int{"AGENT": widestName, "WORK": widestName, "DESCRIPTION": leastDescription} {
		list.widths[column(header)] = min(list.widths[column(header)], most)
	}
	for _, header := range []string{"WORK", "DESCRIPTION", "AGENT", "AGE"} {
		if list.width() <= width {
			break
		}
		if list.drop(column(header)); header != "DESCRIPTION" {
			dropped = append(dropped, strings.ToLower(header))
		}
	}
	if last := column("DESCRIPTION"); last >= 0 {
		list.widths[last] = min(whole, list.widths[last]+width-list.width())
	}
	return dropped
}

func (g *grid) drop(column int) {
	g.widths = slices.Delete(g.widths, column, column+1)
	for i, row := range g.rows {
		g.rows[i] = slices.Delete(row, column, column+1)
	}
}
