package policy

import (
	_ "embed" // for the starter and the file's schema
	"slices"
	"strconv"
	"strings"
)

var (
	//go:embed starter.yaml
	starter string
	//go:embed policy.schema.json
	fileSchema []byte
)

// Starter returns a commented policy that asks the operator about everything.
func Starter(operator string) []byte {
	return []byte(strings.ReplaceAll(starter, "OPERATOR", strconv.Quote(operator)))
}

// Schema returns the JSON Schema of a policy file, for editors. It describes
// the usual spellings; [Parse] alone decides what is valid.
func Schema() []byte { return slices.Clone(fileSchema) }
