# A tiny PADP and its parser on generated pedestrians: seconds on a CPU, and no download.
base: ../padp/market1501.yaml
data: {root: "generated:16"}
model: {backbone: test_resnet, weights: random, size: [64, 32], fused_width: 64}
parser:
  base: parser.yaml
augment: {rotation: 5, blur: 0, colour: 0.15, tint: 0.1}
train: {steps: 30, batch_size: 16, log_every: 10, checkpoint_seconds: 1}
optimizer: {name: adamw, lr: 3e-3}
schedule: {name: cosine, warmup: 0.1}
