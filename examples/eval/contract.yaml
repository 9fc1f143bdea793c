# A shop's support desk. The backends are mocks, so every command runs offline.
schema_version: "0.1"

decision:
  name: refund_request
  description: What should happen to this customer's request for a refund?
  type: choice
  options: [refund, reject, review]

backend:
  provider: mock
  model: current
  rules:
    - {contains: broken, probabilities: {refund: 0.95, reject: 0.01, review: 0.04}}
    - {contains: never arrived, probabilities: {refund: 0.9, reject: 0.02, review: 0.08}}
    - {contains: changed my mind, probabilities: {refund: 0.05, reject: 0.85, review: 0.1}}
  default: {refund: 0.15, reject: 0.15, review: 0.7}

backends:
  # Overlooks lost parcels, and favours whichever option it is shown first.
  next:
    provider: mock
    model: next
    position_bias: 0.2
    rules:
      - {contains: broken, probabilities: {refund: 0.95, reject: 0.01, review: 0.04}}
      - {contains: changed my mind, probabilities: {refund: 0.05, reject: 0.85, review: 0.1}}
    default: {refund: 0.15, reject: 0.15, review: 0.7}

dataset: cases.csv
evaluation: {confidence_threshold: 0.8}

requirements: {min_accuracy: 0.8, max_ece: 0.15}
warnings: {min_coverage: 0.6}

properties:
  option_order: {max_tv_distance: 0.05}
  irrelevant_context: {max_tv_distance: 0.05}

regression:
  max_accuracy_drop: 0.05
  max_segment_accuracy_drop: 0.1
  segment_by: [channel]

production:
  segments: [channel]
  requirements: {min_accuracy: 0.8}
  segment_warnings: {min_accuracy: 0.8}

policy:
  routes:
    - {when: {confidence_gte: 0.9}, action: accept}
    - {action: human_review}
