package inbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// A call is laid out for reading: its command or files, its short fields, and then
// its code. Every argument appears once, whole and under its own name, so a tool
// that only happens to use a coding agent's names is still shown truly.

// editPairs are the names under which edit tools take the text to find and the text to put.
var editPairs = [][2]string{{"old_string", "new_string"}, {"old_str", "new_str"}, {"oldText", "newText"}, {"old_text", "new_text"}}

// argument is a field as a call shows it: as a listing, as Inner arguments, or else as a plain value.
type argument struct {
	field
	Leads   bool
	Listing *codeBlock
	// Replacement is set for the text that an edit finds. Its Listing then shows both.
	Replacement *field
	Inner       []argument
}

// Laid lays out the order's arguments.
func (c card) Laid() ([]argument, error) {
	all, err := fields(c.Arguments)
	list := arrange(all)
	for i := range list {
		a := &list[i]
		isCommand := a.Name == c.Leading.Command && a.Name != ""
		a.Leads = isCommand || slices.Contains(c.Leading.Files, a.Name)
		if isCommand && a.Listing == nil && a.isText() && a.Text != "" {
			a.Listing = codeListing(a.Text)
		}
	}
	slices.SortStableFunc(list, func(a, b argument) int { return cmp.Compare(a.rank(), b.rank()) })
	return list, err
}

func (a argument) rank() int {
	switch {
	case a.Leads:
		return 0
	case a.hasListing():
		return 2
	}
	return 1
}

func (a argument) hasListing() bool {
	return a.Listing != nil || slices.ContainsFunc(a.Inner, argument.hasListing)
}

func (a argument) isText() bool { return a.IsString && !strings.HasPrefix(a.Text, policy.HashPrefix) }

func arrange(members []field) []argument {
	list := make([]argument, len(members))
	for i, f := range members {
		list[i] = argument{field: f, Inner: arrange(f.Members)}
	}
	for _, pair := range editPairs {
		find := func(name string) int {
			return slices.IndexFunc(list, func(a argument) bool { return a.Name == name && a.isText() })
		}
		if old, next := find(pair[0]), find(pair[1]); old >= 0 && next >= 0 {
			list[old].Listing, list[old].Replacement = editListing(list[old].Text, list[next].Text), new(list[next].field)
			list = slices.Delete(list, next, next+1)
		}
	}
	for i, a := range list {
		switch {
		case a.Listing != nil || !a.IsString || !strings.Contains(a.Text, "\n"):
		case a.Name == "patch" || a.Name == "diff":
			list[i].Listing = patchListing(a.Text)
		default:
			list[i].Listing = codeListing(a.Text)
		}
	}
	return list
}

// Listing compares the two values of a change, if they are texts and one has several lines.
func (c change) Listing() *codeBlock {
	if c.Was == nil || c.Now == nil || !c.Was.IsString || !c.Now.IsString || !strings.Contains(c.Was.Text+c.Now.Text, "\n") {
		return nil
	}
	return editListing(c.Was.Text, c.Now.Text)
}
