title: Adam and Muon in short runs
note: The strong baseline on ResNet-18 at 128 × 64, last stride 2, batch 64, with no covering or flip.
config: baseline/market1501
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, size: [128, 64], last_stride: 2}"
  - "train={steps: 150, validate_every: 10000}"
  - augment.occlude=0
  - data.validation_identities=150
  - "test={split: validation, flip: false}"
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "Adam 5e-4, 150 steps"}
  - {name: "Adam 5e-4, heads × 20, 150 steps", set: [optimizer.heads=20]}
  - {name: "Adam 5e-4, heads × 20, no triplet loss, 150 steps", set: [optimizer.heads=20, loss.triplet=0]}
  - {name: "Adam 1.5e-3, 150 steps", set: [optimizer.lr=1.5e-3]}
  - {name: "Adam 1.5e-3, heads × 7, 150 steps", set: [&adam "optimizer={lr: 1.5e-3, heads: 7}"]}
  - {name: "Adam 1.5e-3, heads × 7, no triplet loss, 150 steps", set: [*adam, loss.triplet=0]}
  - {name: "Muon 2e-3, 150 steps", set: ["optimizer={name: muon, lr: 2e-3, weight_decay: 0.05}"]}
  - {name: "Muon 2e-3, heads × 5, 150 steps", set: [&muon "optimizer={name: muon, lr: 2e-3, weight_decay: 0.05, heads: 5}"]}
  - {name: "Muon 2e-3, heads × 5, no triplet loss, 150 steps", set: [*muon, loss.triplet=0]}
  - {name: "Adam 1.5e-3, 500 steps", set: [optimizer.lr=1.5e-3, train.steps=500]}
  - {name: "Muon 2e-3, heads × 5, 500 steps", set: [*muon, train.steps=500]}
