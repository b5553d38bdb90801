title: "PADP Table 1: feature map sizes on Market-1501"
config: padp/market1501
set: ["model.size=[224, 112]"]
identities: 751
columns: {Branch01: shape, Branch02: shape, Branch03: shape, Branch04: shape}
rows:
  - name: input
    layers: {Branch01: <trunk, Branch02: <part_trunks.0, Branch03: <part_trunks.1, Branch04: <part_trunks.2}
    paper: {Branch01: 3 × 224 × 112, Branch02: 3 × 56 × 56, Branch03: 3 × 112 × 56, Branch04: 3 × 112 × 56}
  - name: conv1
    layers: {Branch01: trunk.body.conv1, Branch02: part_trunks.0.body.conv1, Branch03: part_trunks.1.body.conv1, Branch04: part_trunks.2.body.conv1}
    paper: {Branch01: 64 × 112 × 56, Branch02: 64 × 28 × 28, Branch03: 64 × 56 × 28, Branch04: 64 × 56 × 28}
  - name: res2
    layers: {Branch01: trunk.body.layer1, Branch02: part_trunks.0.body.layer1, Branch03: part_trunks.1.body.layer1, Branch04: part_trunks.2.body.layer1}
    paper: {Branch01: 64 × 56 × 28, Branch02: 64 × 14 × 14, Branch03: 64 × 28 × 14, Branch04: 64 × 28 × 14}
  - name: res3
    layers: {Branch01: trunk.body.layer2, Branch02: part_trunks.0.body.layer2, Branch03: part_trunks.1.body.layer2, Branch04: part_trunks.2.body.layer2}
    paper: {Branch01: 128 × 28 × 14, Branch02: 128 × 7 × 7, Branch03: 128 × 14 × 7, Branch04: 128 × 14 × 7}
  - name: res4
    layers: {Branch01: trunk.body.layer3, Branch02: part_trunks.0.body.layer3, Branch03: part_trunks.1.body.layer3, Branch04: part_trunks.2.body.layer3}
    paper: {Branch01: 256 × 14 × 7, Branch02: 256 × 4 × 4, Branch03: 256 × 7 × 4, Branch04: 256 × 7 × 4}
  - name: res5
    layers: {Branch01: trunk.body.layer4}
    paper: {Branch01: 512 × 7 × 4}
  - name: pool5
    layers: {Branch01: <norms.0, Branch02: <norms.1, Branch03: <norms.2, Branch04: <norms.3}
    paper: {Branch01: 512 × 1 × 1, Branch02: 256 × 1 × 1, Branch03: 256 × 1 × 1, Branch04: 256 × 1 × 1}
  - name: scaled_pool5
    layers: {Branch02: norms.1, Branch03: norms.2, Branch04: norms.3}
    paper: {Branch02: 256 × 1 × 1, Branch03: 256 × 1 × 1, Branch04: 256 × 1 × 1}
  - name: F_concate
    layers: {Branch01: <fuse}
    paper: {Branch01: 1280 × 1 × 1}
  - name: F_fuse
    layers: {Branch01: fuse}
    paper: {Branch01: 512 × 1 × 1}
  - name: softmax
    layers: {Branch01: classifier}
    paper: {Branch01: 751 × 1 × 1}
