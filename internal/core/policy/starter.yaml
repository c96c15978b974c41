## A starter policy: agents may propose any tool, and a person decides each call.
## Lines with one # are examples: remove the "# " to use them.
## Check the file with `countersign policy check`, and install it with `policy apply`.

## The people who may approve, by the names on their tokens.
operators: [OPERATOR]

## The most that may ever be spent. A tool with a cost needs this or a budget.
# currency: USD
# ceiling: 5000.00

## The most that an allow rule may approve with nobody asked. The default is 0.
# automatic_limit: 20.00

## How long a question and an approval last, and whether an expired approval frees its money.
# question_ttl: 24h
# approval_ttl: 1h
# release_expired: false

## Limits that start again each day, week or month.
# budgets:
#   - {name: daily, per: agent, period: day, zone: Europe/London, limit: 200.00}

## Deny wins over ask, and ask over allow. With no match, a person is asked.
# rules:
#   - {name: reading, effect: allow, tool: "read_*"}
#   - {name: no-deleting, effect: deny, tool: "delete_*", message: Ask a person to delete it}
#   - {name: large, effect: ask, over: 100.00, approvers: 1, from: [OPERATOR]}
    ## Matches once people have approved enough of an agent's calls. See `countersign trust`.
#   - {name: proven, effect: allow, tool: "send_*", earned: {ask_cost: 0.50, loss: 15.00, window: 500, spot_check: 0.1}}

## Where approved orders are sent. Write ${NAME} for a secret, never its value.
# destinations:
#   payments:
#     protocol: http
#     url: https://payments.example/v1
#     encoding: form
#     headers: {Authorization: "Bearer ${PAYMENTS_KEY}"}
#     confirmed_when: response.body.status == "succeeded"
#     reference: response.body.id

## Where people are told of questions and alarms, and programs of every change.
# notify:
#   - {telegram: "${TELEGRAM_BOT_TOKEN}"}
#   - {slack_bot: "${SLACK_BOT_TOKEN}", slack_app: "${SLACK_APP_TOKEN}"}
#   - {email: "${SMTP_URL}", from: countersign@shop.example}
#   - {webhook: "https://ops.example/hooks", secret: "${HOOK_SECRET}"}

## What agents may propose, by name or by glob. Anything else is refused.
tools:
  "*": {}
  ## This one needs the ceiling and the destination above.
  # refund_charge:
  #   destination: payments
  #   path: /charges/{args.charge}/refunds
  #   schema:
  #     type: object
  #     required: [charge, amount]
  #     additionalProperties: false
  #     properties:
  #       charge: {type: string}
  #       amount: {type: integer, minimum: 1}
  #   cost: {price_minor: args.amount}
  #   key: args.charge
  #   ask_if_repeated: 72h
  #   describe: "Refund charge {{args.charge}}"
  ## A private argument is shown to the approver, and stays out of the log.
  # write_file: {private: [content]}
