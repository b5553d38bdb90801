# The modified U-Net on CCP, which stands in for the paper's LIP and 300 labelled images.
task: parsing
data:
  classes: padp
  size: [128, 64]  # As blurred as the re-ID images that it will label.
model:
  type: padp:UNet
  size: [192, 88]
augment: {rotation: 8, shift: 0.1, zoom: 1.3, blur: 0.5, colour: 0.4, tint: 0.15}
train: {steps: 4000, batch_size: 32}
optimizer: {name: adamw, lr: 3e-3, weight_decay: 0.05}
schedule: {name: cosine, warmup: 0.05}
