# A short run, tuned on held-out identities. docs/speed.md says what has been measured.
base: market1501.yaml
augment: {occlude: 0}  # Covers help only on occluded queries.
loss: {triplet: 0, contrastive: 1}
train: {steps: 3600, batch_size: 128, scales: [0.5, 0.75, 1], average: 0.05}
optimizer: {lr: 1.4e-3, weight_decay: 1.5e-3}
test: {flip: false}
