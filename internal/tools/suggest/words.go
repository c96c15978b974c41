package suggest

import (
	"regexp"
	"slices"
	"strings"
)

// These words are signs, and no proof. They only ever keep a rule from being suggested, but for readingWords.
var (
	readingWords    = strings.Fields("get list search read find lookup view describe show glob grep ls")
	runningWords    = strings.Fields("bash shell sh terminal exec execute eval evaluate run sql query repl python javascript")
	searchingWords  = strings.Fields("grep rg ripgrep")
	destroyingWords = strings.Fields(`delete del destroy drop remove rm purge wipe erase nuke truncate reset clean cleanup clear prune kill terminate
		force revoke cancel disable uninstall overwrite rollback downgrade flush flushall flushdb`)
	actingWords = strings.Fields(`deploy release publish push merge upload send mail email post share invite grant pay transfer wire refund charge
		buy order migrate install prod production live admin root sudo`)
	secretWords = strings.Fields("secret secrets password passwords passwd credential credentials creds")
	keyWords    = strings.Fields("token tokens apikey key keys rsa ed25519 pem pfx p12 env tfvars tfstate")

	codeArguments = strings.Fields("command cmd script code sql")
	fileArguments = strings.Fields("file_path filepath filePath notebook_path path paths file filename")
	// steeringArguments say whom a call reaches, or which of several things it does.
	steeringArguments = slices.Concat(strings.Fields("to cc bcc recipient recipients email payee vendor iban account destination channel owner repo repository"), verbArguments)
	verbArguments     = strings.Fields("action method operation")

	sourceEndings = strings.Fields(".go .py .js .jsx .ts .tsx .rs .java .kt .c .h .cc .cpp .cs .rb .swift .css .html .vue .md")

	word      = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)
	dotName   = regexp.MustCompile(`(^|[/=:@,])\.[^./]`)
	plainText = regexp.MustCompile(`^[\w ]*[A-Za-z]{3}[\w .(]*$`)
	variable  = regexp.MustCompile(`[A-Z]_[A-Z]`)
	plainGlob = regexp.MustCompile(`^[\w*][\w*./-]*$`)
	runsLater = regexp.MustCompile(`(?i)^((gnu)?makefile|justfile|(docker|jenkins|proc|rake|gem)file|package\.json|(setup|noxfile)\.py|(pyproject|cargo)\.toml|tox\.ini|pom\.xml|build\.(rs|gradle(\.kts)?)|cmakelists\.txt|((docker-)?compose|taskfile)\.ya?ml|(claude|agents|gemini)\.md|policy\.ya?ml|.*\.(sh|bash|mk))$`)
)

// wordsOf splits a name at its punctuation and capitals.
func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
}

func hasWord(name string, words []string) bool {
	return slices.ContainsFunc(wordsOf(name), func(w string) bool { return slices.Contains(words, w) })
}

// onlyReads goes by the verb with which a tool's own name begins, after its server's, or by an ending such as WebSearch.
func onlyReads(tool string) bool {
	words := wordsOf(tool[strings.LastIndex(tool, "__")+1:])
	joined := slices.Contains(words, "and") || slices.Contains(words, "or")
	return len(words) > 0 && !joined && (slices.Contains(readingWords, words[0]) || words[len(words)-1] == "search")
}

func alarming(name string) bool {
	return hasWord(name, destroyingWords) || hasWord(name, actingWords) || strings.Contains(name, "://") || strings.Contains(name, "@")
}

// secret takes no source file, such as token.go, for one.
func secret(name string) bool {
	source := slices.ContainsFunc(sourceEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	return hasWord(name, secretWords) || !source && hasWord(name, keyWords)
}

func hidden(name string) bool { return dotName.MatchString(name) }

// plainSearch reports whether a pattern looks for some word, and for no secret or variable.
func plainSearch(pattern string) bool {
	return plainText.MatchString(pattern) && !secret(pattern) && !variable.MatchString(pattern)
}
