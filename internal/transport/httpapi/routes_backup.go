package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/internal/service"
)

var backupRoutes = []route{{
	method: http.MethodGet, path: "/v1/backup", id: "getBackup", summary: "Back up every account's log",
	description: "For admins of the account default. An answer with fewer lines than " + sequenceHeader + " was cut short.",
	answers:     []answer{{status: http.StatusOK, description: "A line with the public key and each account's head, then each log, and then the encrypted private values of open orders.", header: sequenceHeader}},
	action:      does(inTurn(func(x *exchange, _ none) (service.Export, error) { return x.caller.Backup(x.ctx) })),
}}
