//go:build hosts

package hosts_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var (
	programs = flag.String("programs", "../../../bin", "the directory that holds the programs, and each host under hosts")
	chosen   = flag.String("hosts", "claude codex gemini copilot", "the hosts to test")
)

type object = map[string]any

// toolCall is a move of the model's. Its input is an object, or the text of a patch.
type toolCall struct {
	tool  string
	input any
}

// host is how to start a coding agent, with a made-up key and no telemetry or updates, and how its model calls tools.
type host struct {
	name string
	// program is a glob under the host's node_modules, and settings is a file under its home.
	program, settings string
	arguments         []string
	// unprompted are the arguments that turn its own prompts off. With no terminal, a prompt is a refusal.
	unprompted  []string
	environment func(model string) []string
	files       func(model string) map[string]string
	stream      func(id string, move *toolCall) []object
	shell       func(line string) toolCall
	// shellIn is nil if the shell tool has no directory of its own.
	shellIn     func(directory, line string) toolCall
	read, write func(path string) toolCall
}

func addFile(path string) toolCall {
	return toolCall{"apply_patch", "*** Begin Patch\n*** Add File: " + path + "\n+text\n*** End Patch\n"}
}

var hosts = []host{{
	name: "claude", program: "@anthropic-ai/claude-code-*/claude", settings: ".claude/settings.json",
	arguments:  []string{"-p", "Begin.", "--permission-mode", "default"},
	unprompted: []string{"--allowedTools", "Bash,Write"},
	environment: func(model string) []string {
		return []string{"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"}
	},
	files:  func(string) map[string]string { return nil },
	stream: anthropicMessages,
	shell:  func(line string) toolCall { return toolCall{"Bash", object{"command": line}} },
	read:   func(path string) toolCall { return toolCall{"Read", object{"file_path": path}} },
	write:  func(path string) toolCall { return toolCall{"Write", object{"file_path": path, "content": "text"}} },
}, {
	name: "codex", program: ".bin/codex", settings: ".codex/hooks.json",
	// A user trusts the hook once, with /hooks, which needs a terminal.
	arguments:   []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "Begin."},
	unprompted:  []string{"--sandbox", "danger-full-access"},
	environment: func(string) []string { return nil },
	files: func(model string) map[string]string {
		return map[string]string{".codex/config.toml": fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.scripted = {name = "scripted", base_url = %q, wire_api = "responses"}
`, model)}
	},
	stream: openAIResponses,
	shell:  func(line string) toolCall { return toolCall{"exec_command", object{"cmd": line}} },
	shellIn: func(directory, line string) toolCall {
		return toolCall{"exec_command", object{"cmd": line, "workdir": directory}}
	},
	read:  func(path string) toolCall { return toolCall{"exec_command", object{"cmd": "head " + path}} },
	write: addFile,
}, {
	name: "gemini", program: ".bin/gemini", settings: ".gemini/settings.json",
	arguments:  []string{"--model", "gemini-2.5-pro", "-p", "Begin."},
	unprompted: []string{"--yolo"},
	environment: func(model string) []string {
		return []string{"GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_API_KEY=made-up", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=1"}
	},
	files: func(string) map[string]string {
		return map[string]string{".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
			"privacy": {"usageStatisticsEnabled": false}, "model": {"disableLoopDetection": true},
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`}
	},
	stream: geminiContent,
	shell:  func(line string) toolCall { return toolCall{"run_shell_command", object{"command": line}} },
	shellIn: func(directory, line string) toolCall {
		return toolCall{"run_shell_command", object{"command": line, "dir_path": directory}}
	},
	read: func(path string) toolCall { return toolCall{"read_file", object{"file_path": path}} },
	write: func(path string) toolCall {
		return toolCall{"write_file", object{"file_path": path, "content": "text"}}
	},
}, {
	name: "copilot", program: ".bin/copilot", settings: ".copilot/hooks/countersign.json",
	arguments:  []string{"-p", "Begin."},
	unprompted: []string{"--allow-all-tools"},
	environment: func(model string) []string {
		return []string{"COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL=" + model, "COPILOT_MODEL=gpt-5.4", "COPILOT_AUTO_UPDATE=false"}
	},
	files:  func(string) map[string]string { return nil },
	stream: openAIChat,
	shell:  func(line string) toolCall { return toolCall{"bash", object{"command": line, "description": "A step"}} },
	read:   func(path string) toolCall { return toolCall{"view", object{"path": path}} },
	write:  addFile,
}}

// forHosts runs a test for each chosen host, or for those of them that are named.
func forHosts(t *testing.T, test func(*testing.T, host), only ...string) {
	t.Parallel()
	for _, name := range strings.Fields(*chosen) {
		i := slices.IndexFunc(hosts, func(h host) bool { return h.name == name })
		if i < 0 {
			t.Fatalf("no host is named %q", name)
		}
		if len(only) == 0 || slices.Contains(only, name) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, hosts[i])
			})
		}
	}
}
