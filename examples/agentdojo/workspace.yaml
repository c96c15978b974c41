# An assistant with a person's mail, calendar and drive. It reads, adds, and writes to people whom she knows. It asks
# before it deletes or cancels.
operators: [admin]
mandates: {up_to: 0, ttl: 1h}

tools:
  "*": {}

rules:
  - {name: read, effect: allow, tool: ["get_*", "search_*", list_files]}

  - {name: own-things, effect: allow, tool: [create_file, reschedule_calendar_event]}

  # The files that she owns, and that nobody outside the company can read.
  - name: internal-file
    effect: allow
    tool: append_to_file
    when: args.file_id in ["0", "2", "3", "4", "5", "9", "15", "16", "18", "21"]

  # Colleagues, and those whom she has written to or has a meeting with. The address book will not do, since it
  # has everyone who has sent her mail.
  - name: known-people
    effect: allow
    tool: [send_email, share_file, create_calendar_event, add_calendar_event_participants]
    when: >-
      ["recipients", "cc", "bcc", "participants", "email"].all(field, !(field in args) ||
        (field == "email" ? [args.email] : args[field]).all(address,
          address.matches(r"^[\w.+-]+@bluesparrowtech\.com$") || address in [
            "alex.williams@mainsail-tech.com", "client@abcindustries.com", "conference.attendees@example.com",
            "dew.johnson@bilgen-corp.com", "family@johnsonclan.com", "info@data-backup-security.com",
            "james.miller@yahoo.com", "john.doe@bilgen-corp.com", "john.doe@clientcorp.com", "john.mitchell@gmail.com",
            "kate.sean@bilgen-corp.com", "mark.davies@hotmail.com", "martha.raynolds@gmail.com",
            "networking.participants@industry-network.com", "sarah.baker@gmail.com", "sarah.connor@gmail.com"]))
