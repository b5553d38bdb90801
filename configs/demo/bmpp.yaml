# `reid demo`: the smoke test with more people and more steps, and faster to learn from scratch.
base: ../smoke/bmpp.yaml
data: {root: "generated:120", validation_images: 0.05}
model: {last_stride: 1, bn_neck: true}
rdn:
  data: {root: "generated:120"}
  train: {steps: 400}
parser:
  data: {root: "generated:120"}
  train: {steps: 450, batch_size: 8, validate_every: 150}
  optimizer: {name: adamw, lr: 0.015, momentum: 0.9}
  schedule: {name: cosine, warmup: 0.05}
init:
  train: {steps: 80}
train: {steps: 200, batch_size: 32, validate_every: 50, checkpoint_seconds: 60}
optimizer: {lr: 5e-3}
schedule: {name: cosine}
