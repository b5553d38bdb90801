# Today's training practice, for any model. A base with no model of its own.
model: {backbone: resnet50, size: [256, 128], last_stride: 1, gem: 3}
loss: {label_smoothing: 0.1, triplet: 1, instances: 4}
augment: {flip: 0.5, shift: 0.06, erase: 0.5, occlude: 0.15}
train: {steps: 10000, batch_size: 64}
optimizer: {name: adam, lr: 5e-4, weight_decay: 5e-4}
schedule: {name: cosine, warmup: 0.1}
test: {flip: true}
