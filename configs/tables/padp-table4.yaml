title: "PADP Table 4: CUHK03"
note: The parser is trained on CCP, in place of the paper's LIP and 300 labelled images. The paper does not say whether its boxes are detected or labeled.
config: padp/cuhk03
data: {data.root: cuhk03, parser.data.root: ccp}
columns: {rank-1: rank1, rank-5: rank5, rank-10: rank10}
figures: [masks, matches]
rows:
  - {name: IDLA, quoted: true, paper: {rank-1: 54.74, rank-5: 86.50, rank-10: 93.88}}
  - {name: PersonNet, quoted: true, paper: {rank-1: 64.80, rank-5: 89.40, rank-10: 94.92}}
  - {name: DCSL, quoted: true, paper: {rank-1: 80.20, rank-5: 97.73, rank-10: 99.17}}
  - {name: SVDNet, quoted: true, paper: {rank-1: 81.80, rank-5: 95.20, rank-10: 97.20}}
  - {name: Basel. + LSRO, quoted: true, paper: {rank-1: 84.60, rank-5: 97.60, rank-10: 98.90}}
  - {name: Part-Aligned, quoted: true, paper: {rank-1: 85.40, rank-5: 97.60, rank-10: 99.40}}
  - {name: PDC, quoted: true, paper: {rank-1: 88.70, rank-5: 98.61, rank-10: 99.24}}
  - name: PADP (VGG19-BN)
    set: [model.backbone=vgg19_bn]
    paper: {rank-1: 90.29, rank-5: 98.79, rank-10: 99.43}
  - name: PADP (ResNet-18)
    set: [model.backbone=resnet18]
    paper: {rank-1: 89.23, rank-5: 98.20, rank-10: 99.23}
  - name: PADP (ResNet-34)
    set: [model.backbone=resnet34]
    paper: {rank-1: 90.83, rank-5: 98.96, rank-10: 99.53}
  - name: PADP (ResNet-50)
    set: [model.backbone=resnet50]
    paper: {rank-1: 90.01, rank-5: 98.69, rank-10: 99.51}
  - name: PADP (DenseNet-121)
    set: [model.backbone=densenet121]
    paper: {rank-1: 90.21, rank-5: 98.42, rank-10: 99.41}
  - name: PADP (Inception-v3)
    set: [model.backbone=inception_v3]
    paper: {rank-1: 90.53, rank-5: 98.49, rank-10: 99.44}
