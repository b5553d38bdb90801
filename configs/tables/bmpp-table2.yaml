title: "BMPP Table 2: backbones with RDN, and a bicubic control"
note: All rows use flip fusion. The paper names no protocol for CUHK03; this assumes the classic one on detected boxes.
config: bmpp/classifier
data: {rdn.data.root: div2k or ccp}
columns: {mAP: mAP, rank-1: rank1, rank-10: rank10}
rows:
  - name: Market-1501, Xception
    data: {data.root: market1501}
    set: [model.backbone=legacy_xception]
    paper: {mAP: 74.85, rank-1: 90.05, rank-10: 98.95}
  - name: Market-1501, Xception, bicubic
    data: {data.root: market1501}
    set: [model.backbone=legacy_xception, upscale=bicubic]
  - name: Market-1501, Inception-v3
    data: {data.root: market1501}
    set: [model.backbone=inception_v3]
    paper: {mAP: 73.06, rank-1: 88.87, rank-10: 97.00}
  - name: Market-1501, Inception-v3, bicubic
    data: {data.root: market1501}
    set: [model.backbone=inception_v3, upscale=bicubic]
  - name: Market-1501, ResNet-50
    data: {data.root: market1501}
    set: [model.backbone=resnet50]
    paper: {mAP: 66.32, rank-1: 85.10, rank-10: 95.95}
  - name: Market-1501, ResNet-50, bicubic
    data: {data.root: market1501}
    set: [model.backbone=resnet50, upscale=bicubic]
  - name: Market-1501, ResNet-152
    data: {data.root: market1501}
    set: [model.backbone=resnet152]
    paper: {mAP: 72.95, rank-1: 88.33, rank-10: 98.88}
  - name: Market-1501, ResNet-152, bicubic
    data: {data.root: market1501}
    set: [model.backbone=resnet152, upscale=bicubic]
  - name: CUHK03, Xception
    data: {data.root: cuhk03}
    set: [model.backbone=legacy_xception, data.protocol=classic, data.splits=20]
    paper: {rank-1: 90.87, rank-10: 98.80}
  - name: CUHK03, Xception, bicubic
    data: {data.root: cuhk03}
    set: [model.backbone=legacy_xception, upscale=bicubic, data.protocol=classic, data.splits=20]
  - name: CUHK03, Inception-v3
    data: {data.root: cuhk03}
    set: [model.backbone=inception_v3, data.protocol=classic, data.splits=20]
    paper: {rank-1: 89.91, rank-10: 98.41}
  - name: CUHK03, Inception-v3, bicubic
    data: {data.root: cuhk03}
    set: [model.backbone=inception_v3, upscale=bicubic, data.protocol=classic, data.splits=20]
  - name: CUHK03, ResNet-50
    data: {data.root: cuhk03}
    set: [model.backbone=resnet50, data.protocol=classic, data.splits=20]
    paper: {rank-1: 85.88, rank-10: 99.19}
  - name: CUHK03, ResNet-50, bicubic
    data: {data.root: cuhk03}
    set: [model.backbone=resnet50, upscale=bicubic, data.protocol=classic, data.splits=20]
  - name: CUHK03, ResNet-152
    data: {data.root: cuhk03}
    set: [model.backbone=resnet152, data.protocol=classic, data.splits=20]
    paper: {rank-1: 91.01, rank-10: 99.27}
  - name: CUHK03, ResNet-152, bicubic
    data: {data.root: cuhk03}
    set: [model.backbone=resnet152, upscale=bicubic, data.protocol=classic, data.splits=20]
