package inbox

import (
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

type recordsPage struct {
	Kinds []string
	// Name asks for one record, and Search for those with some words.
	Kind, Name, Search string
	// Later says that this is not the first page, and More is the address of the next.
	Later   bool
	More    string
	Records []client.Record
}

func (v *visit) records() (err error) {
	data := recordsPage{Kind: v.query("kind"), Name: v.query("name"), Search: strings.TrimSpace(v.query("q")), Later: v.query("cursor") != ""}
	if data.Kinds, err = v.session.RecordKinds(v.ctx()); err != nil {
		return err
	}
	if data.Kind == "" && len(data.Kinds) > 0 {
		data.Kind = data.Kinds[0]
	}
	if data.Name != "" {
		record, err := v.session.Record(v.ctx(), data.Kind, data.Name)
		if err == nil {
			data.Records = []client.Record{record}
		} else if refusal.CodeOf(err) != refusal.NotFound {
			return err
		}
	} else {
		found, err := v.session.SearchRecords(v.ctx(), data.Kind, data.Search, v.query("cursor"), pageSize)
		if err != nil {
			return err
		}
		data.Records, data.More = found.Records, v.atCursor(found.Next)
	}
	return v.show("records", page{Title: "Records", Section: "/records", Live: "offer", Data: data})
}
