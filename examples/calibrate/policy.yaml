questions:
  refund_eligible:
    type: choice
    instructions: Does our refund policy cover this order?
    criteria:
      eligible: Damaged, lost or wrong goods, reported within 30 days
      ineligible: Anything else
      unclear: The message does not say enough
decisions:
  refund_eligible:
    allowed: [eligible, ineligible, unclear]
    act_at: 1 # set by curbi calibrate
    pin:
      - provider: fastino
        model: fastino/GLiDE
    operations:
      eligible: billing.refund # the only answer that pays
gate:
  billing.refund:
    requires: [refund_eligible]
    subject_at: /state/order_id
    once_per: subject
    # at_most: {cents: 50000} # without a limit, any amount is permitted
