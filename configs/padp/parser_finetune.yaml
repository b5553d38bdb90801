# Section 4.2: LIP first, then your own labelled re-ID images (the paper had 300).
base: parser_ccp.yaml
init:
  base: parser_lip.yaml
train: {steps: 1000}
optimizer: {lr: 5e-4}
