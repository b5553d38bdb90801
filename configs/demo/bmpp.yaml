# `reid demo`: the smoke test with more people and more steps.
base: ../smoke/bmpp.yaml
data: {root: "generated:120", validation_images: 0.05}
rdn:
  data: {root: "generated:120"}
  train: {steps: 200}
parser:
  data: {root: "generated:120"}
  train: {steps: 200, validate_every: 50}
init:
  train: {steps: 150}
train: {steps: 150, batch_size: 32, validate_every: 50, checkpoint_seconds: 60}
