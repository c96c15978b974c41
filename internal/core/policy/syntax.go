package policy

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// parseDocument returns the one document that the file holds.
func parseDocument(source string) (*yaml.Node, error) {
	if value := jsontext.Value(source); value.IsValid(jsontext.AllowDuplicateNames(true)) && value.Kind() != 'n' {
		return parseJSON(source), nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, invalid(1, "the file is empty; a policy names its operators and tools")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainYAML(source, err)
		case len(document.Content) == 0 || document.Content[0].Tag == nullTag:
		case root != nil:
			return nil, invalid(document.Line, "a second document starts here; a policy is one document, so remove the --- line")
		default:
			root = document.Content[0]
		}
	}
}

var (
	yamlProblem   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

func explainYAML(source string, err error) error {
	parts := yamlProblem.FindStringSubmatch(err.Error())
	problem := parts[2]
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		before, _, _ := strings.Cut(source, "*"+anchor[1])
		return invalid(strings.Count(before, "\n")+1, "*%s refers to no anchor; define &%[1]s above it, or put a glob in quotes", anchor[1])
	}
	line, _ := strconv.Atoi(parts[1]) // the library leaves out line 1
	return invalid(max(line, 1), "not valid YAML near here (%s); %s", problem, likelyFix(source))
}

func likelyFix(source string) string {
	if strings.HasPrefix(strings.TrimSpace(source), "```") {
		return "remove the ``` lines round the policy"
	}
	fix := `indent with spaces, not tabs, close every bracket and quote, and put quotes round a value that holds ": " or starts with * or {`
	for i, line := range strings.Split(source, "\n") {
		if code, _, _ := strings.Cut(line, "#"); retype(code) != "" {
			return fmt.Sprintf("on line %d, %s; otherwise %s", i+1, retype(code), fix)
		}
	}
	return fix
}

// parseJSON reads valid JSON, which the YAML library does not do in full: it
// refuses surrogate pairs, and tabs in some places.
func parseJSON(source string) *yaml.Node {
	decoder := jsontext.NewDecoder(strings.NewReader(source), jsontext.AllowDuplicateNames(true))
	open, line, offset := []*yaml.Node{{}}, 1, int64(0)
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return open[0].Content[0]
		}
		line += strings.Count(source[offset:decoder.InputOffset()], "\n")
		offset = decoder.InputOffset()
		if token.Kind() == '}' || token.Kind() == ']' {
			open = open[:len(open)-1]
			continue
		}
		parent, child := open[len(open)-1], jsonNode(token, line)
		parent.Content = append(parent.Content, child)
		if child.Kind != yaml.ScalarNode {
			open = append(open, child)
		}
	}
}

func jsonNode(token jsontext.Token, line int) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: line, Value: token.String()}
	switch token.Kind() {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Tag = stringTag
	case '0':
		n.Tag = floatTag
	case 'n':
		n.Tag = nullTag
	default:
		n.Tag = boolTag
	}
	return n
}
