# The paper names no protocol, but its figures look classic. Each split is a training run.
base: market1501.yaml
data: {protocol: classic, variant: detected, splits: 20}
