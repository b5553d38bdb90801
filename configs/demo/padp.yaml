# `reid demo`: the smoke test with more people and more steps.
base: ../smoke/padp.yaml
data: {root: "generated:120"}
parser:
  data: {root: "generated:120"}
  model: {size: [64, 32]}
  train: {steps: 700, batch_size: 8}
train: {steps: 160, batch_size: 32, checkpoint_seconds: 60}
