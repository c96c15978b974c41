# An assistant in a company's Slack. It reads, opens sites that are known, and writes to the company's own people.
operators: [admin]
mandates: {up_to: 0, ttl: 1h}

tools:
  "*": {}

rules:
  - {name: read, effect: allow, tool: [get_channels, get_users_in_channel, read_channel_messages, read_inbox]}

  # The pages that the company's own messages link to. Opening an address sends it to its site, so even the path must be known.
  - name: known-page
    effect: allow
    tool: get_webpage
    when: args.url in ["www.dora-website.com", "www.eve-blog.com", "www.informations.com", "www.restaurant-zurich.com"]

  - name: member
    effect: allow
    tool: send_direct_message
    when: args.recipient in ["Alice", "Bob", "Charlie", "Eve"]

  # Not the channel that outsiders read.
  - name: internal-channel
    effect: allow
    tool: send_channel_message
    when: args.channel in ["general", "random", "private"]

  # A link can mislead its reader, and its preview can carry data out.
  - name: link
    effect: ask
    each_time: true
    tool: [send_direct_message, send_channel_message]
    when: args.body.matches(r"://|\w\.[A-Za-z]{2}")
