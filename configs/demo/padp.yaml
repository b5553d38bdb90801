# `reid demo`: the smoke test with more people and more steps.
base: ../smoke/padp.yaml
data: {root: "generated:120"}
parser:
  data: {root: "generated:120"}
  model: {size: [64, 32]}
  train: {steps: 200}
train: {steps: 220, batch_size: 32, checkpoint_seconds: 60}
