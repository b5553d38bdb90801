# RDN ×4 on any folder of sharp images. The paper does not say how it trained its RDN.
# For public weights instead: model.weights=FILE train.steps=0.
task: super_resolution
model:
  type: bmpp:RDN
train: {steps: 10000, batch_size: 16}
optimizer: {name: adam, lr: 2e-4}
schedule: {name: cosine, warmup: 0.02}
