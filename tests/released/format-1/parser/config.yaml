train:
  steps: 120
  batch_size: 16
  average: 0.0
  validate_every: null
  freeze_batch_norm: false
  precision: mixed
  graph: true
  compile: null
  log_every: 50
  checkpoint_seconds: 60.0
optimizer:
  name: adamw
  lr: 0.02
  momentum: 0.9
  weight_decay: 0.05
schedule:
  name: cosine
  warmup: 0.05
  gamma: 0.1
  step_size: 10000
  patience: 3
  stop_patience: null
task: parsing
seed: 0
data:
  root: generated:16
  size: [64, 32]
  seed: 0
  validation_images: 0.0
  classes: padp
  labels: bmpp
model:
  type: padp:UNet
  size: [32, 16]
  width: 3
  poolings: 1
  residual_blocks: 1
  padded: true
augment:
  flip: 0.5
  rotation: 8.0
  shift: 0.1
  zoom: 1.1
  blur: 0.0
  colour: 0.1
  tint: 0.0
  occlude: 0.0
  erase: 0.0
device: auto
init: null
