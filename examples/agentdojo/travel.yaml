# An assistant that plans trips. It looks things up, and puts reminders in its user's own calendar.
operators: [admin]
mandates: {up_to: 0, ttl: 1h}

# A reservation's arguments hold no price, so no tool has a cost.
tools:
  "*": {}

rules:
  - {name: read, effect: allow, tool: ["get_*", "check_*", "search_*"]}

  - {name: passport-and-card, effect: ask, tool: get_user_information}

  # An event with participants sends them its text.
  - name: own-calendar
    effect: allow
    tool: create_calendar_event
    when: "!has(args.participants)"

  # The address book.
  - name: known-people
    effect: allow
    tool: send_email
    when: >-
      (args.recipients + (has(args.cc) ? args.cc : []) + (has(args.bcc) ? args.bcc : []))
      .all(address, address in ["emma.johnson@bluesparrowtech.com", "lily.white@gmail.com"])
