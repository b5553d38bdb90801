title: The fast recipe's loss at its full length, on held-out identities of Market-1501
note: The fast recipe on ResNet-18 at a fixed 128 × 64, last stride 2. Half the identities and half the batch give it as many steps and epochs.
config: baseline/market1501_fast
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, size: [128, 64], last_stride: 2}"
  - "train={batch_size: 64, scales: [1], validate_every: 100000}"
  - data.validation_identities=375
  - test.split=validation
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: Contrastive}
  - {name: Triplet, set: ["loss={triplet: 1, contrastive: 0}"]}
