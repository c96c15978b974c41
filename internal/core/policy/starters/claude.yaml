<% template "opening" "Claude Code" %>
## What each tool's arguments are. A private one is shown to the approver, and stays out of the log.
tools:
  Bash: {shell: command, here_documents: private, ignore: [description, timeout]}
  Monitor: {shell: command, here_documents: private, ignore: description}
  Read: {file: file_path}
  Glob: {file: path, file_optional: true}
  Grep: {file: path, file_optional: true}
  Write: {file: file_path, private: content}
  Edit: {file: file_path, private: [old_string, new_string]}
  MultiEdit: {file: file_path, private: edits}
  NotebookEdit: {file: notebook_path, private: new_source}
  WebFetch: {}
  WebSearch: {}
<% template "others" %>
  "*": {public: [path, paths, file_path, owner, repo, branch]}

rules:
<% template "secrets" %>
<% template "settings" %>
  - {name: read, effect: allow, tool: Read, file: "./**"}
  # - {name: edit, effect: allow, tool: [Write, Edit, NotebookEdit], file: "./**"}

  - name: list
    effect: allow
    tool: Glob
    file: "./**"
    when: >-
      !args.pattern.matches(<% template "outside" %>)

  ## Grep opens a directory's hidden files too, so it may search only a file that it names.
  - {name: search, effect: allow, tool: Grep, file: "./**", directories: false}

  ## These only keep notes, load tools or talk to you.
  - name: housekeeping
    effect: allow
    tool: [TodoWrite, TaskCreate, TaskGet, TaskList, TaskUpdate, ToolSearch, ListAgents, AskUserQuestion, EnterPlanMode]

<% template "shell" "Bash" %>
  ## Claude Code's own grep opens the hidden files of a directory, even without -r. So it may read
  ## only its input, or files that it names. Tell Claude to prefer rg.
  - name: shell-grep
    effect: allow
    tool: Bash
    command: "grep *"
    file: "./**"
    directories: false
    options: -c -E -F -h -H -i -l -n -o -P -q -s -v -w -x -A* -B* -C* -e* -m*

<% template "tests" "Bash" -%>
