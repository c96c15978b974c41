package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const recordPath = "/v1/records/{kind}/{name}"

var (
	recordKind   = param{in: inPath, name: "kind", description: "The kind of record, such as products."}
	recordName   = param{in: inPath, name: "name", description: "The record's name, percent-encoded."}
	recordSearch = param{in: inQuery, name: "search", description: "Only records with each of these words in their name or value, whatever the case and accents. A page may be short, or empty, and still have a next."}
	recordAnswer = []answer{{status: http.StatusOK, description: "The record.", header: "ETag"}}
)

var recordRoutes = []route{{
	method: http.MethodGet, path: "/v1/records/{kind}", id: "listRecords", summary: "List the records of a kind, by name",
	params: []param{recordKind, recordSearch, pageLimit, pageCursor},
	action: does(inTurn(func(x *exchange, _ none) (client.RecordPage, error) {
		return x.caller.SearchRecords(x.ctx, x.text(recordKind), x.text(recordSearch), x.text(pageCursor), x.integer(pageLimit))
	})),
}, {
	method: http.MethodGet, path: recordPath, id: "getRecord", summary: "Read a record",
	params:   []param{recordKind, recordName},
	answers:  recordAnswer,
	refusals: []refusal.Code{refusal.NotFound},
	action: does(func(x *exchange, _ none) (events.JSON, error) {
		return x.record(x.caller.Record(x.ctx, x.text(recordKind), x.text(recordName)))
	}),
}, {
	method: http.MethodPut, path: recordPath, id: "putRecord", summary: "Make or replace a record",
	description: "For feeds and admins.",
	params:      []param{recordKind, recordName, ifMatch},
	answers:     recordAnswer,
	refusals:    []refusal.Code{refusal.Changed},
	action: does(func(x *exchange, body recordBody) (events.JSON, error) {
		return x.record(x.caller.PutRecord(x.ctx, x.text(recordKind), x.text(recordName), body, x.text(ifMatch)))
	}),
}, {
	method: http.MethodPatch, path: recordPath, id: "patchRecord", summary: "Change some fields of a record",
	description: "For feeds and admins. The body is a JSON merge patch (RFC 7396): null removes a field.",
	params:      []param{recordKind, recordName, ifMatch},
	answers:     recordAnswer,
	refusals:    []refusal.Code{refusal.NotFound, refusal.Changed},
	action: does(func(x *exchange, body recordBody) (events.JSON, error) {
		return x.record(x.caller.PatchRecord(x.ctx, x.text(recordKind), x.text(recordName), body, x.text(ifMatch)))
	}),
}, {
	method: http.MethodDelete, path: recordPath, id: "deleteRecord", summary: "Delete a record",
	description: "For feeds and admins.",
	params:      []param{recordKind, recordName, ifMatch},
	answers:     []answer{{status: http.StatusNoContent, description: "The record is gone."}},
	refusals:    []refusal.Code{refusal.NotFound, refusal.Changed},
	action: does(func(x *exchange, _ none) (none, error) {
		return none{}, x.caller.DeleteRecord(x.ctx, x.text(recordKind), x.text(recordName), x.text(ifMatch))
	}),
}}

func (x *exchange) record(record client.Record, err error) (events.JSON, error) {
	return record.Value, x.tag(record.ETag, err)
}
