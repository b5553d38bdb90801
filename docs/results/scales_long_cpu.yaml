title: A growing resolution over all the fast recipe's epochs, on held-out identities of Market-1501
note: The fast recipe on ResNet-18 at 256 × 128, last stride 2, batch 32, trained on a quarter of the identities. 3,600 steps keep its epochs.
config: baseline/market1501_fast
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, last_stride: 2}"
  - "train={batch_size: 32, validate_every: 100000}"
  - data.validation_identities=563
  - test.split=validation
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "Scales 0.5, 0.75 and 1, 3,600 steps", set: ["train={scales: [0.5, 0.75, 1], steps: 3600}"]}
  - {name: "Full size, 2,175 steps: as many pixels", set: [train.steps=2175]}
