title: The strong recipes, shrunk, on held-out identities of Market-1501
note: ResNet-18 at 128 × 64, last stride 2, for 1,000 steps, with Adam at 1.5e-3 and no flip.
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, size: [128, 64], last_stride: 2}"
  - "train={steps: 1000, validate_every: 100000}"
  - optimizer.lr=1.5e-3
  - data.validation_identities=375
  - "test={split: validation, flip: false}"
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "Baseline, trained without covers", config: baseline/market1501, set: &bare [augment.occlude=0]}
  - {name: Baseline, config: baseline/market1501}
  - {name: PADP, config: padp/market1501_strong}
  - {name: "PADP, part weight 0.5", config: padp/market1501_strong, evaluate: [model.part_weight=0.5]}
  - {name: BMPP, config: bmpp/market1501_strong}
  - {name: "Baseline, contrastive", config: baseline/market1501, set: &contrastive ["loss={triplet: 0, contrastive: 1}"]}
  - {name: "PADP, contrastive", config: padp/market1501_strong, set: *contrastive}
  - {name: "Baseline, trained without covers, occluded", config: baseline/market1501, set: *bare, evaluate: &occluded [test.occlude=true]}
  - {name: "Baseline, occluded", config: baseline/market1501, evaluate: *occluded}
  - {name: "PADP, occluded", config: padp/market1501_strong, evaluate: *occluded}
  - {name: "PADP, occluded, part weight 0.5", config: padp/market1501_strong, evaluate: [test.occlude=true, model.part_weight=0.5]}
  - {name: "PADP, occluded, whole vectors", config: padp/market1501_strong, evaluate: [test.occlude=true, model.by_part=false]}
  - {name: "BMPP, occluded", config: bmpp/market1501_strong, evaluate: *occluded}
  - {name: "Baseline, contrastive, occluded", config: baseline/market1501, set: *contrastive, evaluate: *occluded}
  - {name: "PADP, contrastive, occluded", config: padp/market1501_strong, set: *contrastive, evaluate: *occluded}
