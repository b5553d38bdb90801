# The paper recipe. docs/bmpp.md gives the reason for each change.
base: market1501_as_printed.yaml
model: {branch_heads: true}
optimizer: {lr: 1e-4}
parser:
  base: parser.yaml
init:
  optimizer: {lr: 2e-4}
