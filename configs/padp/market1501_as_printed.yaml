# Every value as the paper prints it. It gives no batch size, run length, p or chance of a blur.
model:
  type: padp:PADP
  backbone: resnet34
  size: [224, null]
  aspect: drop
parser:
  base: parser_ccp.yaml
augment: {rotation: 30, shift: 0.05, blur: 0.25, colour: 0.05, flip: 0.5}
train: {steps: 13000, batch_size: 64}
optimizer: {name: sgd, lr: 0.01, momentum: 0.1, weight_decay: 0.0005}
schedule: {name: step, gamma: 0.0001, step_size: 10000}
