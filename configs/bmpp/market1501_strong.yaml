base: ../baseline/strong.yaml
model:
  type: bmpp:BMPP
  dropout: 0
  branch_heads: true
  bn_neck: true
  with_global: true
  by_part: true
parser:
  base: parser.yaml
  model: {backbone: resnet34, size: [256, 128]}
  augment: {occlude: 0.3}  # So that the parser learns to leave a cover out of its masks.
