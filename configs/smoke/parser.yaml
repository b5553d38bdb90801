base: ../padp/parser_ccp.yaml
data: {root: "generated:16", labels: bmpp, size: [64, 32]}
model: {size: [32, 16], width: 8}
augment: {zoom: 1.1, blur: 0, colour: 0.1, tint: 0}
train: {steps: 40, batch_size: 16}
optimizer: {lr: 0.02}
