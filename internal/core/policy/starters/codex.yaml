<% template "opening" "Codex" %>
## What each tool's arguments are. A private one is shown to the approver, and stays out of the log.
## The hook lists the files of a patch as _files.
tools:
  Bash: {shell: command, here_documents: private}
  view_image: {file: path}
  apply_patch: {file: _files, private: patch}
<% template "others" %>
  "*": {public: [path, paths, file_path, owner, repo, branch]}

rules:
<% template "secrets" %>
<% template "settings" %>
  - {name: read, effect: allow, tool: view_image, file: "./**"}
  # - {name: edit, effect: allow, tool: apply_patch, file: "./**"}

  ## These only keep notes, or list what Codex has.
  - {name: housekeeping, effect: allow, tool: [update_plan, list_agent_models]}

<% template "shell" "Bash" %>
<% template "grep" "Bash" %>
<% template "tests" "Bash" -%>
