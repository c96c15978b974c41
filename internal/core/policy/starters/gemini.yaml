<% template "opening" "Gemini CLI" %>
## What each tool's arguments are. A private one is shown to the approver, and stays out of the log.
tools:
  run_shell_command: {shell: command, here_documents: private, ignore: [description, wait_for_previous]}
  read_file: {file: file_path, ignore: wait_for_previous}
  list_directory: {file: dir_path, ignore: wait_for_previous}
  glob: {file: dir_path, file_optional: true, ignore: wait_for_previous}
  grep_search: {file: dir_path, file_optional: true, ignore: wait_for_previous}
  read_many_files: {file: include, ignore: wait_for_previous}
  write_file: {file: file_path, private: content, ignore: wait_for_previous}
  replace: {file: file_path, private: [old_string, new_string, instruction], ignore: wait_for_previous}
  web_fetch: {ignore: wait_for_previous}
  google_web_search: {ignore: wait_for_previous}
<% template "others" %>
  "*": {public: [path, paths, file_path, owner, repo, branch], ignore: wait_for_previous}

rules:
<% template "secrets" %>
<% template "settings" %>
  - {name: read, effect: allow, tool: [read_file, list_directory], file: "./**"}
  # - {name: edit, effect: allow, tool: [write_file, replace], file: "./**"}

  - name: list
    effect: allow
    tool: glob
    file: "./**"
    when: >-
      !args.pattern.matches(<% template "outside" %>)

  ## grep_search has no rule, since it may open hidden files. Tell Gemini to search with rg in the shell.

  ## These only keep notes, read what an approved command printed, or talk to you.
  - name: housekeeping
    effect: allow
    tool: [write_todos, update_topic, list_background_processes, read_background_output, ask_user, enter_plan_mode, complete_task]

<% template "shell" "run_shell_command" %>
<% template "grep" "run_shell_command" %>
<% template "tests" "run_shell_command" -%>
