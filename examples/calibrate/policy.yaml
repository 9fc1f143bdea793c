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
