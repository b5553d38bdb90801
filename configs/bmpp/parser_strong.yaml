# A DeepLabv3+ for the strong recipe, trained in seconds.
base: parser.yaml
data: {size: [128, 64], validation_images: 0}  # As blurred as the re-ID images that it will label.
model: {backbone: resnet50, size: [256, 128]}
augment: {occlude: 0.5}  # So that it learns to leave a cover out of its masks.
train: {steps: 2500, batch_size: 32}
optimizer: {name: adamw, lr: 3e-4, heads: 10, momentum: 0.9, weight_decay: 0.05}
schedule: {name: cosine, warmup: 0.05, stop_patience: null}
