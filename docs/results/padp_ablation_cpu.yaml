title: PADP's ablation, shrunk, on held-out identities of Market-1501
note: The paper recipe on ResNet-18 at 128 × 64 for 250 steps.
config: padp/market1501
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, size: [128, 64]}"
  - "train={steps: 250, validate_every: 10000}"
  - schedule.step_size=200
  - data.validation_identities=150
  - test.split=validation
columns: {rank-1: rank1, mAP: mAP, "mAP, queries with a missing part": with_missing_parts.mAP}
rows:
  - {name: BASE, set: [model.variant=base]}
  - {name: "ALIGN, part weight 2", set: [model.variant=align]}
  - {name: "ALIGN, part weight 1", set: [model.variant=align], evaluate: [model.part_weight=1]}
  - {name: "ALIGN, part weight 0.67", set: [model.variant=align], evaluate: [model.part_weight=0.67]}
  - {name: "ALIGN+DROP, part weight 2"}
  - {name: "ALIGN+DROP, part weight 1", evaluate: [model.part_weight=1]}
