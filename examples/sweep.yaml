# reid reproduce examples/sweep.yaml --out runs/sweep
title: Learning rate and the loss that keeps the halves apart
config: halves.yaml
set: [data.validation_identities=3, train.steps=12]
columns: {mAP: validation.mAP, rank-1: validation.rank1}
sweep:
  optimizer.lr: [3e-4, 3e-3]
  model.apart: [0, 0.1]
