# A short run, tuned on held-out identities. docs/speed.md says what has been measured.
base: market1501.yaml
augment: {occlude: 0}  # Covers help only on occluded queries.
loss: {triplet: 0, contrastive: 1}
train: {steps: 7200, average: 0.05}  # A larger batch or a growing resolution costs accuracy.
optimizer: {lr: 1.4e-3, weight_decay: 1.5e-3}
test: {flip: false}
