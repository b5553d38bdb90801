# Today's training practice, for any model. A base with no model of its own.
model: {backbone: resnet50, size: [256, 128], last_stride: 1, gem: 3}
loss: {label_smoothing: 0.1, contrastive: 1, instances: 4}
augment: {flip: 0.5, shift: 0.06, erase: 0.5, occlude: 0.15}
train: {steps: 6000, batch_size: 128, scales: [0.5, 0.75, 1], average: 0.05}
optimizer: {name: adam, lr: 1.4e-3, weight_decay: 1.5e-3}
schedule: {name: cosine, warmup: 0.1}
test: {flip: true}
