base: ../baseline/strong.yaml
model:
  type: bmpp:BMPP
  dropout: 0
  branch_heads: true
  bn_neck: true
  with_global: true
  by_part: true
parser:
  base: parser_strong.yaml
