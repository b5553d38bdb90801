title: The strong recipes on generated pedestrians, clean and occluded
note: A tiny ResNet from random weights at 64 × 32 for 250 steps. It shows the mechanism, not Market's figures.
set:
  - data.root=generated:120
  - "model={backbone: test_resnet, weights: random, size: [64, 32]}"
  - "train={steps: 250, batch_size: 32}"
  - optimizer.lr=3e-3
columns: {rank-1: rank1, mAP: mAP}
rows:
  - {name: Baseline, config: baseline/market1501}
  - name: PADP
    config: padp/market1501_strong
    set: &parser
      - parser.base=smoke/parser
      - "parser={data.root: 'generated:120', data.classes: bmpp, model.size: [64, 32]}"
      - "parser={train.steps: 1500, train.batch_size: 8, augment.occlude: 0.3}"
  - {name: BMPP, config: bmpp/market1501_strong, set: *parser}
  - {name: "Baseline, occluded", config: baseline/market1501, evaluate: &occluded [test.occlude=true]}
  - {name: "PADP, occluded", config: padp/market1501_strong, set: *parser, evaluate: *occluded}
  - {name: "PADP, occluded, whole vectors", config: padp/market1501_strong, set: *parser, evaluate: [test.occlude=true, model.by_part=false]}
  - {name: "BMPP, occluded", config: bmpp/market1501_strong, set: *parser, evaluate: *occluded}
