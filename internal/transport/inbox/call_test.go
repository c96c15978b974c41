package inbox_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

type jsonObject = map[string]any

func (s *shop) install(source string) {
	s.t.Helper()
	_, err := s.Admin.PutPolicy(s.t.Context(), []byte(source), client.PolicyOptions{Raise: true})
	require.NoError(s.t, err)
}

func (s *shop) useStarter(host string) {
	starter, _ := policy.StarterFor(host, "lucy")
	s.install(string(starter))
}

func (s *shop) call(tool string, arguments jsonObject) client.Order {
	s.t.Helper()
	arguments["_cwd"] = "/p"
	encoded, err := json.Marshal(arguments)
	require.NoError(s.t, err)
	return s.propose(client.Intent{Work: "w", Tool: tool, Arguments: events.JSON(encoded), Machine: events.Machine{Project: "/p"}})
}

var listedRow = regexp.MustCompile(`<li[^>]*>((?:<span>.?</span>)?<code>.*)</code></li>\n`)

// listed is each line of a page's code, after its sign.
func (a answer) listed() (lines []string) {
	for _, row := range listedRow.FindAllStringSubmatch(a.body, -1) {
		if !strings.Contains(row[1], "<bdi>") {
			lines = append(lines, html.UnescapeString(tags.ReplaceAllString(row[1], "")))
		}
	}
	return lines
}

func TestEachCodingAgentsEditIsShownAsADiff(t *testing.T) {
	const old, next = "func f() {\n\treturn 1\n}", "func f() {\n\treturn 2\n}"
	const patch = "*** Begin Patch\n*** Update File: a.go\n@@\n func f() {\n-\treturn 1\n+\treturn 2\n }\n*** End Patch"
	diff, code := []string{" func f() {", "-\treturn 1", "+\treturn 2", " }"}, strings.Split(next, "\n")
	s := openShop(t)
	lucy := s.signIn("lucy")
	for _, c := range []struct {
		host, tool string
		arguments  jsonObject
		want       []string
	}{
		{"claude", "Edit", jsonObject{"file_path": "/p/a.go", "old_string": old, "new_string": next, "replace_all": true}, diff},
		{"claude", "MultiEdit", jsonObject{"file_path": "/p/a.go", "edits": []jsonObject{{"old_string": old, "new_string": next, "replace_all": true}, {"old_string": "x", "new_string": ""}}}, append(diff[:4:4], "-x")},
		{"claude", "Write", jsonObject{"file_path": "/p/a.go", "content": next}, code},
		{"claude", "NotebookEdit", jsonObject{"notebook_path": "/p/a.go", "new_source": next, "cell_id": "c7"}, code},
		{"claude", "mcp__files__edit_file", jsonObject{"path": "/p/a.go", "edits": []jsonObject{{"oldText": old, "newText": next}}}, diff},
		{"codex", "apply_patch", jsonObject{"_files": []string{"a.go"}, "patch": patch}, strings.Split(patch, "\n")},
		{"gemini", "replace", jsonObject{"file_path": "/p/a.go", "old_string": old, "new_string": next, "instruction": "Return two"}, diff},
		{"gemini", "write_file", jsonObject{"file_path": "/p/a.go", "content": next}, code},
		{"copilot", "edit", jsonObject{"path": "/p/a.go", "old_str": old, "new_str": next}, diff},
		{"copilot", "create", jsonObject{"path": "/p/a.go", "file_text": next}, code},
		{"copilot", "str_replace_editor", jsonObject{"command": "insert", "path": "/p/a.go", "insert_line": 3, "new_str": next}, code},
		{"copilot", "apply_patch", jsonObject{"_files": []string{"a.go"}, "patch": patch + "\n"}, strings.Split(patch+"\n", "\n")},
	} {
		s.useStarter(c.host)
		page := lucy.get("/orders/" + s.call(c.tool, c.arguments).ID).is(http.StatusOK)
		assert.Equal(t, c.want, page.listed(), c.tool)
		_, shown, _ := strings.Cut(page.text(), "Exact fields")
		assert.Regexp(t, `^\s*(file_path|notebook_path|path|_files\[0\])"(/p/)?a.go"`, shown, "the file comes first")
		for name := range c.arguments {
			assert.Contains(t, shown, name, c.tool)
		}
		for _, list := range []string{"/", "/history"} {
			assert.Contains(t, lucy.get(list).text(), c.tool+": a.go", list)
		}
	}
}

func TestADiffHidesNothing(t *testing.T) {
	s := openShop(t)
	s.useStarter("claude")
	lucy := s.signIn("lucy")
	for _, c := range []struct {
		old, next string
		want      []string
	}{
		{"a", "a\n", []string{" a", "+"}},
		{"a\nb", "a\r\nb", []string{"-a", `+a\r`, " b"}},
		{"if admin {", "if admin\u200b {\u202e", []string{"-if admin {", `+if admin\u200b {\u202e`}},
		{"", "</ol><script>\u2028x", []string{`+</ol><script>\u2028x`}},
		{"a", "a" + strings.Repeat("\n", 301) + "rm", []string{" a", "+[300 empty lines]", "+rm"}},
		{"a", strings.Repeat(" ", 300) + "a" + strings.Repeat(" ", 200) + "b", []string{"-a", "+[300 spaces]a[200 spaces]b"}},
		{"same", "same", []string{" same"}},
	} {
		page := lucy.get("/orders/" + s.call("Edit", jsonObject{"file_path": "/p/a", "old_string": c.old, "new_string": c.next}).ID)
		assert.Equal(t, c.want, page.listed())
		assert.NotContains(t, page.body, "<script>")
	}
	page := lucy.get("/orders/" + s.call("Edit", jsonObject{"file_path": "/p/a", "old_string": "x = limit(10);", "new_string": "x = limit(99);  "}).ID)
	assert.Contains(t, page.body, "x = limit(<b>99);</b><mark>  </mark>")
}

func TestAHeadingInAPatchStandsOutHoweverItIsIndented(t *testing.T) {
	s := openShop(t)
	s.useStarter("codex")
	order := s.call("apply_patch", jsonObject{"_files": []string{"a", "b", "c", "d"}, "patch": "*** Update File: a\n-x\n *** Delete File: b"})
	assert.Contains(t, s.signIn("lucy").get("/orders/"+order.ID).body, `<li class="heading"><span></span><code> *** Delete File: b`)
	assert.Equal(t, "apply_patch: a, b, c and 1 more", s.order(order.ID).Description)
}

func TestAPatchPlaysDownNoFileThatItChanges(t *testing.T) {
	s := openShop(t)
	s.useStarter("codex")
	lucy := s.signIn("lucy")
	pageOf := func(patch string) answer {
		return lucy.get("/orders/" + s.call("apply_patch", jsonObject{"_files": []string{"a"}, "patch": patch}).ID)
	}
	deletion := pageOf("*** Begin Patch\n*** Delete File: a\n*** End Patch").text()
	assert.NotContains(t, deletion, "No line differs")
	assert.Contains(t, deletion, "patch 3 lines")

	twoFiles := pageOf("--- a\n+++ a\n@@ -1 +1 @@\n--- a comment\n+x\n--- b\n+++ b\n@@ -1 +1 @@\n-y\n+z").body
	assert.Contains(t, twoFiles, `<li class="heading"><span></span><code>+++ b`)
	assert.Equal(t, 4, strings.Count(twoFiles, `<li class="heading">`))
}

func TestAnOrdersFirstStepNamesItsFile(t *testing.T) {
	s := openShop(t)
	s.useStarter("claude")
	order := s.call("Edit", jsonObject{"file_path": "/p/a.go", "old_string": "x", "new_string": "y"})
	assert.Regexp(t, `proposed Edit for .*Edit: a\.go`, s.signIn("lucy").get("/orders/"+order.ID).text())
}

func TestPrivateValuesThatAreNotShownAreNotCompared(t *testing.T) {
	s := openShop(t)
	s.useStarter("claude")
	s.Enrol("ada", events.Auditor)
	order := s.call("Edit", jsonObject{"file_path": "/p/a", "old_string": "the secret\n", "new_string": "another\n"})
	page := s.signIn("ada").get("/orders/" + order.ID).is(http.StatusOK)
	assert.Empty(t, page.listed())
	assert.Contains(t, page.text(), `old_string"hmac-sha256:`)
	assert.NotContains(t, page.body, "the secret")
}

func TestTheCommandThatThePolicyJudgesComesFirst(t *testing.T) {
	s := openShop(t)
	s.install(`{operators: [lucy], tools: {run: {shell: line}, sh: {shell: line, here_documents: private}, note: {private: command}}}`)
	order := s.call("run", jsonObject{"command": "ls", "line": "make \\\n  clean"})
	list := s.signIn("lucy").get("/")
	assert.Equal(t, []string{`make \`, "  clean"}, list.listed())
	assert.Regexp(t, `(?s)line 2 lines.*command"ls"`, list.text())
	assert.Equal(t, `run: make \ …`, s.order(order.ID).Description)
	assert.Equal(t, "sh: cat > a <<E …", s.order(s.call("sh", jsonObject{"line": "cat > a <<E\na secret\nE"}).ID).Description)
	assert.Equal(t, "Call note", s.order(s.call("note", jsonObject{"command": "a secret"}).ID).Description)
}

func BenchmarkLargeEdit(b *testing.B) {
	s := openShop(b)
	s.useStarter("claude")
	lucy := s.signIn("lucy")
	for _, lines := range []int{1_000, 10_000} {
		var old, next strings.Builder
		for i := range lines {
			fmt.Fprintf(&old, "\tvalue[%d] = compute(%d, \"text\")\n", i, i)
			fmt.Fprintf(&next, "\tvalue[%d] = compute(%d, \"text\")\n", i, i-i%2)
		}
		order := s.call("Edit", jsonObject{"file_path": "/p/a", "old_string": old.String(), "new_string": next.String()})
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, http.StatusOK, lucy.get("/orders/"+order.ID).status)
			}
		})
	}
}
