title: The fast recipe's loss and rate, on held-out identities of Market-1501
note: ResNet-50 at 128 × 64, last stride 2, for 1,400 steps of 64, with no covering or flip. The fast rate is 1.4e-3 with a weight decay of 1.5e-3. The strong recipes have 5e-4 for both.
config: baseline/market1501
data: {data.root: market1501}
set:
  - "model={size: [128, 64], last_stride: 2}"
  - "train={steps: 1400, validate_every: 100000}"
  - augment.occlude=0
  - data.validation_identities=601
  - "test={split: validation, flip: false}"
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "Contrastive, fast rate", set: [&contrastive "loss={triplet: 0, contrastive: 1}", &fast "optimizer={lr: 1.4e-3, weight_decay: 1.5e-3}"]}
  - {name: "Contrastive, strong rate", set: [*contrastive]}
  - {name: "Triplet, fast rate", set: [*fast]}
  - {name: "Triplet, strong rate"}
