# For cuhk03-np, or cuhk-03.mat with its split file. Not comparable with the paper's classic scores.
base: market1501.yaml
data: {protocol: 767/700, variant: detected}
