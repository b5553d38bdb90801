title: BMPP's chain, shrunk to two CPU cores
note: >-
  ResNet-18 at 192 × 96 for 120 steps a stage, on the first 100 training and the first 100 test
  identities of Market-1501, without distractors. The RDN and the parser are those of the next table.
config: bmpp/classifier
data: {data.root: market1501, rdn.data.root: ccp, parser.data.root: ccp}
set:
  - "model={backbone: resnet18, size: [192, 96]}"
  - "train={steps: 120, validate_every: 60, log_every: 20}"
  - "rdn.model={blocks: 3, layers: 3, growth: 16, width: 16}"
  - "rdn={tiles.side: 64, train.steps: 1500, optimizer.lr: 1e-3}"
columns: {rank-1: rank1, mAP: mAP}
figures: [rdn, matches]
rows:
  - {name: "Classification model, no enlargement", set: [upscale=none]}
  - {name: "Classification model, bicubic", set: [upscale=bicubic]}
  - {name: "Classification model, RDN"}
  - {name: "The same, trained on like the fine-tune", set: [init.model.type=bmpp:Classifier, init.optimizer.lr=2e-4, optimizer.lr=1e-4]}
  - name: BMPP without flip
    config: bmpp/market1501
    set: &parser
      - "parser.model={backbone: resnet18, size: [128, 64], width: 128}"
      - parser.train.steps=280
    evaluate: [test.flip=false]
  - {name: BMPP with flip, config: bmpp/market1501, set: *parser}
