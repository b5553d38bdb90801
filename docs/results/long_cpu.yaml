title: The fast recipe's batch and loss over all its epochs, on held-out identities of Market-1501
note: The fast recipe on ResNet-18 at 128 × 64, last stride 2, trained on half the identities. A batch of 32 keeps its steps and epochs.
config: baseline/market1501_fast
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, size: [128, 64], last_stride: 2}"
  - "train={batch_size: 32, validate_every: 100000}"
  - data.validation_identities=375
  - test.split=validation
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "7,200 steps of 32"}
  - {name: "7,200 steps of 32, half the rate", set: [optimizer.lr=7e-4]}
  - {name: "3,600 steps of 64", set: [&doubled "train={batch_size: 64, steps: 3600}"]}
  - {name: "3,600 steps of 64, triplet loss", set: [*doubled, "loss={triplet: 1, contrastive: 0}"]}
