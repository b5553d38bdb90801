# The classification model alone, as in Tables 1 and 2, with every value as the paper prints it.
# The paper gives no augmentation, run length or patience for the plateau.
data: {validation_images: 0.05}
model:
  type: bmpp:Classifier
  backbone: legacy_xception
  size: [384, 192]
upscale: rdn
rdn:
  base: rdn.yaml
augment: {flip: 0.5, shift: 0.08, rotation: 5, zoom: 1.1, colour: 0.1}
train: {steps: 24000, batch_size: 32}
optimizer: {name: adam, lr: 0.001}
schedule: {name: plateau, gamma: 0.2, stop_patience: 10}
test: {flip: true}
