package importer

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

const maxPieceBytes = 1<<20 - 64<<10 // the most that the server takes, less the rest of a request

func sizeOf(row client.ImportRow) int {
	encoded, _ := json.Marshal(row) // sending it reports any fault
	return len(encoded) + len(",")
}

// inPieces sends rows in requests that the server can take, and hands on each row's result.
func inPieces(ctx context.Context, whole client.ImportRequest, send func(context.Context, client.ImportRequest) (client.ImportReport, error), each func(client.ImportRow, client.ImportResult)) error {
	for rest := whole.Rows; len(rest) > 0; {
		piece := client.ImportRequest{Source: whole.Source, Rows: firstPiece(rest), Pending: map[string]int{}}
		for _, row := range piece.Rows {
			if count := whole.Pending[row.Agent]; count > 0 {
				piece.Pending[row.Agent] = count
			}
		}
		var report client.ImportReport
		if err := patiently(ctx, func() (err error) {
			report, err = send(ctx, piece)
			return err
		}, MayPass); err != nil {
			return err
		}
		if len(report.Rows) == 0 || len(report.Rows) > len(piece.Rows) {
			return errors.New("the answer is not about the rows that were sent; check the URL")
		}
		for i, result := range report.Rows {
			each(rest[i], result)
		}
		rest = rest[len(report.Rows):]
	}
	return nil
}

func firstPiece(rows []client.ImportRow) []client.ImportRow {
	size := 0
	for i, row := range rows {
		if size += sizeOf(row); size > maxPieceBytes || i == decide.MaxImportRows {
			return rows[:i]
		}
	}
	return rows
}
