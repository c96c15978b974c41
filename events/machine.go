package events

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Machine is what rules on files need to know of the agent's machine. It is the
// caller's own word, as the arguments are.
type Machine struct {
	// Project is the directory in which the agent was started, and Home its user's. Neither leads through a link.
	Project string `json:"project,omitzero"`
	Home    string `json:"home,omitzero"`
	// Examined has an entry for each argument whose paths were followed to their ends.
	Examined []Examined `json:"examined,omitempty"`
}

// IsZero reports whether the caller said nothing of its machine.
func (m Machine) IsZero() bool { return m.Project == "" && m.Home == "" && len(m.Examined) == 0 }

// Key is the same for equal descriptions, and empty for none.
func (m Machine) Key() string {
	if m.IsZero() {
		return ""
	}
	text, _ := json.Marshal(m, json.Deterministic(true)) // it was read from JSON
	return string(text)
}

// Examined is what was found where one argument leads.
type Examined struct {
	Argument string `json:"argument"`
	// Shell says that it was read as a shell line, and not as the name of a file.
	Shell bool `json:"shell,omitzero"`
	// Links gives the target of each, as it is stored, by its absolute path.
	Links map[string]string `json:"links,omitempty"`
	// NoDirectory numbers, from 0, the line's commands that name no directory, or the names that lead to a regular file.
	NoDirectory []int `json:"no_directory,omitempty"`
}

// CommandRuling is what the rules made of one command of a shell line.
type CommandRuling struct {
	// Text is the command, or the start of a long one.
	Text   string `json:"text"`
	Effect string `json:"effect"`
	// Rule is empty when none matched.
	Rule string `json:"rule,omitzero"`
	// Why says what the text leaves open, if that is why a person is asked.
	Why string `json:"why,omitzero"`
}

// Ignored says which arguments do not make a retry another call.
type Ignored struct {
	Names []string `json:"names"`
	// Hash is that of the names and of the intent without them.
	Hash string `json:"hash"`
}

// IsZero reports whether every argument counts.
func (i Ignored) IsZero() bool { return i.Hash == "" }

// Ignore hashes an intent without some of its arguments, whose names must be
// sorted. What is hashed is the canonical JSON array of the names and the rest.
func Ignore(intent JSON, names []string) Ignored {
	var members map[string]jsontext.Value
	_ = json.Unmarshal([]byte(intent), &members) // an intent is an object
	for _, name := range names {
		delete(members, name)
	}
	both, _ := json.Marshal([]any{names, members}) // which was just read
	_ = (*jsontext.Value)(&both).Canonicalize()
	return Ignored{Names: slices.Clone(names), Hash: Hash(both)}
}
