<% template "opening" "Copilot CLI" %>
## What each tool's arguments are. A private one is shown to the approver, and stays out of the log.
## The hook lists the files of a patch as _files.
tools:
  bash: {shell: command, here_documents: private, ignore: [description, initial_wait]}
  view: {file: path}
  glob: {file: paths, file_optional: true}
  grep: {file: paths, file_optional: true}
  rg: {file: paths, file_optional: true}
  create: {file: path, private: file_text}
  edit: {file: path, private: [old_str, new_str]}
  str_replace_editor: {file: path, private: [file_text, old_str, new_str]}
  apply_patch: {file: _files, private: patch}
  web_fetch: {}
<% template "others" %>
  "*": {public: [path, paths, file_path, owner, repo, branch]}

rules:
<% template "secrets" %>
<% template "settings" %>
  - {name: read, effect: allow, tool: view, file: "./**"}
  # - {name: edit, effect: allow, tool: [create, edit, apply_patch], file: "./**"}

  - name: list
    effect: allow
    tool: glob
    file: "./**"
    when: >-
      !has(args.path) && !args.pattern.matches(<% template "outside" %>)

  ## These tools open a directory's hidden files too, so they may search only files that they name.
  ## Tell Copilot to search directories with rg in the shell.
  - name: search
    effect: allow
    tool: [grep, rg]
    file: "./**"
    directories: false
    when: >-
      !has(args.path)

  ## These only read what an approved command or agent printed, or Copilot's manual.
  - name: housekeeping
    effect: allow
    tool: [read_bash, list_bash, read_agent, list_agents, fetch_copilot_cli_documentation]

<% template "shell" "bash" %>
<% template "grep" "bash" %>
<% template "tests" "bash" -%>
