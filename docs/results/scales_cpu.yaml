title: A growing resolution, on held-out identities of Market-1501
note: The strong baseline on ResNet-18 at 256 × 128, last stride 2, batch 32, Adam 1.5e-3, with no covering or flip.
config: baseline/market1501
data: {data.root: market1501}
set:
  - "model={backbone: resnet18, last_stride: 2}"
  - "train={steps: 240, batch_size: 32, validate_every: 10000}"
  - optimizer.lr=1.5e-3
  - augment.occlude=0
  - data.validation_identities=150
  - "test={split: validation, flip: false}"
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: "Full size, 240 steps"}
  - {name: "Scales 0.5, 0.75 and 1, 240 steps", set: ["train.scales=[0.5, 0.75, 1]"]}
  - {name: "Full size, 145 steps: as many pixels", set: [train.steps=145]}
