# The paper recipe. docs/padp.md gives the reason for each change.
base: market1501_as_printed.yaml
model:
  aspect: grow
  branch_heads: true
  part_weight: 2
optimizer: {momentum: 0.9}
schedule: {gamma: 0.1}
