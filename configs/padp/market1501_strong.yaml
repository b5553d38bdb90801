base: ../baseline/strong.yaml
model:
  type: padp:PADP
  branch_heads: true
  by_part: true
  part_weight: 0.75
parser:
  base: parser_ccp.yaml
  augment: {occlude: 0.3}  # So that the parser learns to leave a cover out of its masks.
