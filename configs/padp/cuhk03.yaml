# The paper says neither detected nor labeled. Each of the 20 splits is a training run.
base: market1501.yaml
data: {protocol: classic-1160, variant: detected, splits: 20}
train: {validate_every: 1000}
