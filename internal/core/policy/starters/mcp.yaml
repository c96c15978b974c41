## A starter policy for the MCP gateway. A model may read within one directory with nobody
## asked, and may not touch secrets. A person decides everything else.
##
## The tools are those of @modelcontextprotocol/server-filesystem. Any other tool is asked
## about until you give it a rule. With --prefix, put the prefix before each tool's name.
##
## Deny wins over ask, and ask over allow. With no match, a person is asked.
## In a file pattern, **/ is anywhere. The gateway takes a path as it is written, and
## follows no link, so give the server only the directory that it needs.
## Lines with one # are examples: remove the "# " to use them.

## The people who may approve, by the names on their tokens.
operators: [OPERATOR]

## Let a person approve a whole job at once.
# mandates: {up_to: 0, ttl: 8h}

## What each tool's arguments are. A private one is shown to the approver, and stays out of the log.
tools:
  read_file: {file: path}
  read_text_file: {file: path}
  read_media_file: {file: path}
  read_multiple_files: {file: paths}
  list_directory: {file: path}
  list_directory_with_sizes: {file: path}
  directory_tree: {file: path}
  search_files: {file: path}
  get_file_info: {file: path}
  create_directory: {file: path}
  move_file: {file: [source, destination]}
  write_file: {file: path, private: content}
  edit_file: {file: path, private: edits}
<% template "others" %>
  "*": {public: [path, paths, file_path, owner, repo, branch]}

rules:
  ## The file pattern is the directory in which this policy was written. Change it to suit.
  - name: read
    effect: allow
    tool: [
      read_file, read_text_file, read_media_file, read_multiple_files,
      list_directory, list_directory_with_sizes, directory_tree, search_files, get_file_info]
    file: "/path/to/project/**"
  # - {name: edit, effect: allow, tool: [write_file, edit_file, create_directory], file: "/path/to/project/**"}

  - {name: housekeeping, effect: allow, tool: list_allowed_directories}

<% template "secrets" %>
<% template "settings" -%>
