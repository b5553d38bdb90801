# BMPP's four stages, tiny, on generated pedestrians: seconds on a CPU, and no download.
base: ../bmpp/market1501.yaml
data: {root: "generated:16", size: [32, 16], validation_images: 0.1}
model: {backbone: test_resnet, weights: random, size: [96, 48], dropout: 0.1}
rdn:
  data: {root: "generated:16"}
  model: {blocks: 2, layers: 2, growth: 8, width: 8}
  tiles: {side: 48, per_image: 2}
  train: {steps: 30, batch_size: 8}
  optimizer: {lr: 2e-3}
parser:
  data: {root: "generated:16", size: [64, 32]}
  model: {backbone: test_resnet, weights: random, size: [96, 48], width: 32}
  augment: {zoom: 1.1, colour: 0.1, tint: 0}
  train: {steps: 30, validate_every: 15}
init:
  model: {hidden_width: 64, width: 128}
  optimizer: {lr: 3e-3}
augment: {tint: 0.1}
train: {steps: 24, batch_size: 16, validate_every: 12, log_every: 10, checkpoint_seconds: 1}
optimizer: {lr: 2e-3}
