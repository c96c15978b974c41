package shell_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/core/shell"
)

// In these, § is what stands for a credential.
var credentials = map[string]string{
	"A=VALUE token=VALUE dir=a CI=1 B=$b make":         "A=§ token=§ dir=a CI=1 B=$b make",
	`export A="VALUE $(id)" 'B=VALUE' C D=(VALUE) E=`:  "export A=§$(id) B=§ C D=(§) E=",
	"A=${A:-VALUE} B=$'VALUE\\n' env -i C=VALUE make":  "A=§ B=§ env -i C=§ make",
	"PATH=/a LD_PRELOAD=b.so DIR=c A=VALUE make":       "PATH=/a LD_PRELOAD=b.so DIR=c A=§ make",
	"CMD='rm x --token=VALUE'; $CMD":                   "CMD='rm x --token='§; $CMD",
	"docker run -e DB_PASSWORD='VALUE VALUE' -e A=b c": "docker run -e DB_PASSWORD=§ -e A=b c",
	"a --password VALUE --api-key=VALUE -token -VALUE": "a --password § --api-key=§ -token §",
	"aws configure set aws_secret_access_key VALUE":    "aws configure set aws_secret_access_key §",
	"npm config set //h/:_authToken VALUE":             "npm config set //h/:_authToken §",
	"gh secret set A_TOKEN --body VALUE -R a/b":        "gh secret set A_TOKEN --body § -R a/b",
	"DB_PASS=plain PIN=123456 A=hunter2 mongosh -p a":  "DB_PASS=§ PIN=§ A=§ mongosh -p §",
	"SSHPASS=plain env PIN=1234 SECRET_2=a KEYDIR=b c": "SSHPASS=§ env PIN=§ SECRET_2=§ KEYDIR=b c",
	"docker run -e A=VALUE --env=B=VALUE -eC=VALUE c":  "docker run -e A=§ --env=B=§ -eC=§ c",
	"mysql -u root -pVALUE shop":                       "mysql -u root -p§ shop",
	"/usr/bin/curl -sH 'apikey: VALUE' -u a:VALUE h":   "/usr/bin/curl -sH 'apikey: '§ -u § h",
	"docker login -u a -p VALUE h":                     "docker login -u a -p § h",
	"git clone https://VALUE@h/a redis://:VALUE@h":     "git clone https://§@h/a redis://:§@h",
	`a "$h/b?c=d&api_key=VALUE&e=f" h?key=VALUE`:       "a ${_}'/b?c=d&api_key='§'&e=f' 'h?key='§",
	`a '{"b": "c", "password": "VALUE\" VALUE"}'`:      `a '{"b": "c", "password": "'§'"}'`,
	`python -c "a(token='VALUE'); b()"`:                `python -c 'a(token='\'''§''\''); b()'`,

	"curl -H 'Authorization: Bearer VALUE' -H 'Accept: a' h":  "curl -H 'Authorization: Bearer '§ -H 'Accept: a' h",
	"curl -HPrivate-Token:VALUE --header 'Cookie: a=VALUE' h": "curl -HPrivate-Token:§ --header 'Cookie: '§ h",
	"curl -sSu a:VALUE -dVALUE --json VALUE -F a=@b -d @c h":  "curl -sSu § -d§ --json § -F a=@b -d @c h",
	"xargs curl -H 'Cookie: a=VALUE; B=VALUE'":                "xargs curl -H 'Cookie: '§",
	"bash a.sh --password 'VALUE; A=VALUE'":                   "bash a.sh --password §",
	"bash a.sh '--password=VALUE VALUE' token=VALUE":          "bash a.sh --password=§ token=§",
	`bash a.sh '{"token": "VALUE"}'`:                          `bash a.sh '{"token": "'§'"}'`,
	"docker exec c sh -c 'TOKEN=VALUE make; rm x'":            "docker exec c sh -c 'TOKEN=§ make; rm x'",
	`a "$(b --token VALUE)" --token "VALUE$(c --pass VALUE)"`: `a "$(b --token §)" --token §$(c --pass §)`,

	strings.Repeat("a", shell.MaxBytes-1) + "é --token VALUE": strings.Repeat("a", shell.MaxBytes-1) + "§" + unread,
	"ls\na --token 'VALUE":                            "ls\na --token §" + unread,
	"curl -d " + strings.Repeat("VALUE", 9000) + " h": "curl §" + unread,
}

func TestCredentialsAreConcealedByWhereTheyStand(t *testing.T) {
	for line, want := range credentials {
		got, _ := conceal(line)
		assert.Equal(t, strings.ReplaceAll(want, "§", `$"(private)"`), got)
	}
}

// A mandate must still be able to cover these.
func TestWordsThatOnlySpeakOfCredentialsAreNotConcealed(t *testing.T) {
	for _, line := range []string{
		"go test -run TestToken ./auth ./token", "cargo test -p login auth::token::parse", "npm run test:auth:unit", "npm test -- --grep password -u",
		"make deploy ENV=prod BYPASS=yes", "rg password", "grep -n token= a.go", "pip install google-auth==2.0", "git commit -m 'auth: renew the token early'",
		"python -c 'sorted(a, key=len)'", "a --no-auth b --token-file c --max-tokens 100 --with-token --auth=false", "gh pr create --body text",
		"docker run --name mysql -p 3306:3306 mysql", "ssh -o BatchMode=yes box ls", "bash a.sh A=bc", "git clone ssh://git@h/a", "curl -fsSL https://h/@a?b=c@d",
		`curl -H "Authorization: Bearer $TOKEN" -u "$LOGIN" -d @body.json h`, "kubectl get secret db",
		"go test ./internal/login -parallel 4", "go test ./store/mysql ./pkg/secret -bench . -p 2", "make -C deploy/env STAGE=dev", "make CC=clang V=2",
		"docker run -e NODE_ENV=test -e HOME=/a -e TERM c make CFLAGS=-O2",
		"GOOS=linux GOARCH=amd64 go build", "env NODE_ENV=production PORT=8080 npm start",
	} {
		concealed, found := conceal(line)
		assert.False(t, found, concealed)
	}
}

func TestAScriptThatOnlyBeginsLikeACredentialIsNotConcealed(t *testing.T) {
	for _, line := range []string{"bash -c 'TOKEN=$(cat t) ./deploy'", "sudo sh -c 'CI=1 make install'", "ssh box 'token=1; rm x'"} {
		concealed, found := conceal(line)
		assert.False(t, found, concealed)
	}
}

func TestAnArrayIsConcealedWithMemoryInStepWithItsLength(t *testing.T) {
	name := strings.Repeat("A", 4000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, _ := conceal(name + "=(" + strings.Repeat("Z ", 2000) + ")")
	runtime.ReadMemStats(&after)
	assert.Equal(t, name+"=("+strings.Repeat(`$"(private)" `, 2000)+")", got)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}
