# The strong recipe, tiny, on generated pedestrians: seconds on a CPU, and no download.
base: ../baseline/market1501.yaml
data: {root: "generated:16"}
model: {backbone: test_resnet, weights: random, size: [64, 32]}
train: {steps: 30, batch_size: 16, log_every: 10, checkpoint_seconds: 1}
optimizer: {lr: 3e-3}
