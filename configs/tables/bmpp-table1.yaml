title: "BMPP Table 1: backbones at the original resolution"
note: All rows use flip fusion. The paper names no protocol for CUHK03; this assumes the classic one on detected boxes.
config: bmpp/classifier
set: [upscale=none]
columns: {mAP: mAP, rank-1: rank1, rank-10: rank10}
rows:
  - name: Market-1501, Xception
    data: {data.root: market1501}
    set: [model.backbone=legacy_xception]
    paper: {mAP: 65.33, rank-1: 85.34, rank-10: 98.35}
  - name: Market-1501, Inception-v3
    data: {data.root: market1501}
    set: [model.backbone=inception_v3]
    paper: {mAP: 62.32, rank-1: 84.30, rank-10: 96.20}
  - name: Market-1501, ResNet-50
    data: {data.root: market1501}
    set: [model.backbone=resnet50]
    paper: {mAP: 58.35, rank-1: 73.34, rank-10: 95.98}
  - name: Market-1501, ResNet-152
    data: {data.root: market1501}
    set: [model.backbone=resnet152]
    paper: {mAP: 65.54, rank-1: 85.89, rank-10: 98.43}
  - name: CUHK03, Xception
    data: {data.root: cuhk03}
    set: [model.backbone=legacy_xception, data.protocol=classic, data.splits=20]
    paper: {rank-1: 86.63, rank-10: 98.12}
  - name: CUHK03, Inception-v3
    data: {data.root: cuhk03}
    set: [model.backbone=inception_v3, data.protocol=classic, data.splits=20]
    paper: {rank-1: 85.09, rank-10: 97.35}
  - name: CUHK03, ResNet-50
    data: {data.root: cuhk03}
    set: [model.backbone=resnet50, data.protocol=classic, data.splits=20]
    paper: {rank-1: 84.45, rank-10: 94.04}
  - name: CUHK03, ResNet-152
    data: {data.root: cuhk03}
    set: [model.backbone=resnet152, data.protocol=classic, data.splits=20]
    paper: {rank-1: 86.85, rank-10: 98.98}
