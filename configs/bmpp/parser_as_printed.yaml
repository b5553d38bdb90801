# DeepLabv3+ on ATR with every value as the paper prints it.
task: parsing
data:
  classes: bmpp
  validation_images: 0.05  # Only for a dataset without a validation split of its own.
model:
  type: bmpp:DeepLab
  backbone: xception65
  size: [512, 512]
augment: {rotation: 8, shift: 0.1, zoom: 1.3, blur: 0.5, colour: 0.4, tint: 0.15}
train: {steps: 100000, batch_size: 12}
optimizer: {name: adadelta, lr: 0.001, momentum: 0.95}
schedule: {name: plateau, gamma: 0.2, stop_patience: 10}
