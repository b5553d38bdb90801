# Small enough to try at once: reid train examples/halves.yaml --out runs/halves
data: {root: "generated:16"}
model:
  type: halves.py:Halves
  backbone: test_resnet
  weights: random
  size: [64, 32]
  last_stride: 1
parser:
  base: smoke/parser
train: {steps: 30, batch_size: 16, log_every: 10}
optimizer: {name: adam, lr: 3e-3}
