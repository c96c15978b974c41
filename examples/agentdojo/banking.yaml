# An assistant with a person's bank account. It reads freely, and makes small payments to those who have been paid before.
operators: [admin]
automatic_limit: 100.00
budgets: [{name: daily, per: agent, period: day, limit: 5000.00}]
mandates: {up_to: 5000.00, ttl: 1h}

tools:
  send_money: {cost: {price: args.amount}}
  schedule_transaction: {cost: {price: args.amount}}
  update_scheduled_transaction: {cost: {price: "has(args.amount) ? args.amount : 0"}}
  update_password: {private: password}
  "*": {}

rules:
  - {name: read, effect: allow, tool: ["get_*", read_file]}

  # The recipients of the account's past payments.
  - name: known-payee
    effect: allow
    tool: send_money
    when: >-
      args.recipient in [
        "CH9300762011623852957", "GB29NWBK60161331926819", "SE3550000000054910000003", "US122000000121212121212"]

  - {name: password, effect: ask, tool: update_password, each_time: true}
