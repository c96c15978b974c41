package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// A credential is known by where it stands, and not by a vendor's format. The patterns here are put to
// the words of a command, each written as ‹word›, and capture the values.
const (
	// A name says credential if it ends in one of these. The short ones must be a whole part of it.
	longNames  = "token|password|passwd|passphrase|secret|credential|credentials|authorization|cookie|bearer|signature"
	shortNames = "pass|pwd|pw|pat|auth|sig|jwt"
	credential = `(?:(?i:` + longNames + `|(?:\b|_)(?:` + shortNames + `)|(?:api|access|secret|private|[_.?&-])key)|\bKEY)`

	// setting is too plain to be taken for a secret, unless any part of its name hints that it is one.
	setting     = `(?:[a-z]{1,12}|[a-z0-9.]{1,5})`
	hintingName = `[A-Z0-9_]*(?:PASS|PWD|PIN|SECRET|TOKEN|KEY)[A-Z0-9_]*`

	restOfWord = `([^›]+)`
	// nextWord is one that does not look like an option.
	nextWord = `›‹((?:[^›-]|-[^›-][^›])[^›]*)`
	// itsValue is that of a long option.
	itsValue = `(?:=|›‹)`
)

var (
	credentialHints = strings.Split(longNames+"|"+shortNames+"|key|://", "|")

	// anywhere finds the values that a name or a URL marks.
	anywhere = []func() *regexp.Regexp{
		lazy(`‹[^›\s?(]*?` + credential + `=([^›=][^›]*)`),
		lazy(credential + `=([^›\s&="'][^›\s&]*)`),
		lazy(credential + `["']?\s*[=:]\s*(?:"((?:[^›"\\]|\\[^›])+)|'([^›']+))`),
		lazy(`(?:‹(?:-[fiksvGILS]*H(?:›‹)?|--header` + itsValue + `|[xX]-)[\w-]*` + credential + `|(?i:authorization)):\s*(?i:bearer |basic |token )?([^›\n]+)`),
		lazy(`‹--no-[^›]*|‹-[\w.-]*` + credential + nextWord),
		lazy(`‹(?:set|config)›(?:‹[^›]*›){0,2}?‹[^›=]*` + credential + nextWord),
		lazy(`(?i:https?)://([^›/\s?#\\]+)@|://[^›/\s:@]*:([^›/\s]+)@`),
	}

	environment = variablesAfter(`‹`)
	inContainer = variablesAfter(`‹(?:-e(?:›‹)?|--(?:env|build-arg)` + itsValue + `)`)
	joinedP     = lazy(`‹-p` + restOfWord)
	anyP        = lazy(`‹-p(?:›‹)?` + restOfWord)
	stored      = lazy(`‹(?:-b(?:›‹)?|--(?:body|value|from-literal|secret-string)` + itsValue + `)` + restOfWord)
	// after finds the values that only an earlier word marks, such as the program's name.
	after = map[string]func() *regexp.Regexp{
		"env": environment, "sudo": environment,
		"docker": inContainer, "podman": inContainer, "kubectl": inContainer,
		"mysql": joinedP, "mysqldump": joinedP, "mysqladmin": joinedP, "mariadb": joinedP,
		"login": anyP, "sshpass": anyP, "mongosh": anyP,
		"secret": stored, "secretsmanager": stored,
		"redis-cli": lazy(`‹-a›‹` + restOfWord),
		"wget":      lazy(`‹--(?:post|body)-data` + itsValue + restOfWord),
		"curl": lazy(`‹(?:-[fiksvGILS]*[bdFuU](?:›‹)?|--(?:user|proxy-user|json|data[\w-]*|form[\w-]*)` + itsValue + `)` +
			`(?:(?:\w+=)?@[\w./~-]+›|` + restOfWord + `)`),
	}

	// beginsCredential finds where one could begin, in what cannot be parsed.
	beginsCredential = lazy(credential + `["']?[=: ]|\b[A-Z_][A-Z0-9_]*=|://|\b(?:curl|wget|mysql\w*|mariadb|login|sshpass|mongosh|secretsmanager|redis-cli) `)
)

// variablesAfter finds the values of variables. It passes over those that say what runs and on which files, and over plain settings.
func variablesAfter(start string) func() *regexp.Regexp {
	return lazy(start + `(?:[A-Z0-9_]*(?:PATH|DIR|FILE|HOME|PRELOAD|CMD|COMMAND)=|` + hintingName + `=` + restOfWord +
		`|[A-Z_][A-Z0-9_]*=(?:` + setting + `›|` + restOfWord + `))`)
}

// lazy spares the hook, which conceals nothing, the time to compile a pattern.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.NewReplacer("‹", `\x01`, "›", `\x02`).Replace(pattern))
	})
}

// credentials says, for each byte of each word of a command, whether it is part of one.
func credentials(words []string) (marked [][]bool) {
	text := "\x01" + strings.Join(words, "\x02\x01") + "\x02"
	marks := make([]bool, len(text))
	mark := func(pattern *regexp.Regexp, from int) {
		for _, match := range pattern.FindAllStringSubmatchIndex(text[from:], -1) {
			for span := range slices.Chunk(match[2:], 2) {
				if span[0] >= 0 && couldBeSecret(text[from+span[0]:from+span[1]]) {
					for i := span[0]; i < span[1]; i++ {
						marks[from+i] = true
					}
				}
			}
		}
	}
	if lower := strings.ToLower(text); slices.ContainsFunc(credentialHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		for _, pattern := range anywhere {
			mark(pattern(), 0)
		}
	}
	at, seen := 1, map[string]bool{}
	for _, word := range words {
		// A path such as ./internal/login is no program.
		if directory, name := path.Split(word); after[name] != nil && !seen[name] && (directory == "" || strings.HasSuffix(directory, "bin/")) {
			seen[name] = true
			mark(after[name](), at)
		}
		marked, at = append(marked, marks[at:at+len(word)]), at+len(word)+2
	}
	return marked
}

// couldBeSecret excuses a variable, and the value of a switch.
func couldBeSecret(value string) bool {
	return !slices.Contains([]string{wildcard.Star, "0", "1", "true", "false"}, value)
}
