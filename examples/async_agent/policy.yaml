questions:
  fraud: {type: noul, instructions: Is this claim fraudulent?}
  eligible: {type: noul, instructions: Does our refund policy cover this order?}
  loss_is_proven: {type: noul, instructions: Does the evidence prove the loss?}
decisions:
  fraud: &by_jev # a veto: it must surely be false
    allowed: ["true", "false"]
    act_at: 0.92 # a guess, until curbi calibrate --write sets it and requires its calibration
    require_calibration: false
    pin: [{provider: typesafe, model: jev-1.13.0}]
    operations: {"false": billing.refund}
  eligible:
    <<: *by_jev
    pin: [{provider: typesafe, model: jev-1.13.0}, {provider: openai, model: gpt-6-luna}]
    consensus: {models: [jev-1.13.0, gpt-6-luna], require: all, max_divergence: 0.1}
    operations: {"true": billing.refund}
  loss_is_proven:
    <<: *by_jev
    act_at: 0.99
    operations: {"true": billing.refund.large}
gate:
  billing.refund:
    requires: [fraud, eligible]
    subject_at: /state/order_id
    at_most: {cents: 50000}
    once_per: subject # with a log: one refund for an order, whatever its amount
  billing.refund.large:
    requires: [loss_is_proven]
    includes: [billing.refund]
    at_most: {cents: 1000000}
