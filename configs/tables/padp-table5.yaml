title: "PADP Table 5: DukeMTMC-reID"
note: The parser is trained on CCP, in place of the paper's LIP and 300 labelled images.
config: padp/dukemtmc
data: {data.root: dukemtmc, parser.data.root: ccp}
columns: {rank-1: rank1, rank-5: rank5, rank-10: rank10, mAP: mAP}
figures: [masks, matches]
rows:
  - {name: Basel. + LSRO, quoted: true, paper: {rank-1: 67.68, mAP: 47.13}}
  - {name: PAN, quoted: true, paper: {rank-1: 71.59, rank-5: 83.89, mAP: 51.51}}
  - {name: SVDNet, quoted: true, paper: {rank-1: 76.70, rank-5: 86.40, rank-10: 89.90, mAP: 56.80}}
  - {name: AACN, quoted: true, paper: {rank-1: 76.84, mAP: 59.25}}
  - {name: PSE, quoted: true, paper: {rank-1: 79.80, rank-5: 89.70, rank-10: 92.20, mAP: 62.00}}
  - {name: ATWL (2-stream), quoted: true, paper: {rank-1: 79.80, mAP: 63.40}}
  - {name: HA-CNN, quoted: true, paper: {rank-1: 80.50, mAP: 63.80}}
  - name: PADP (VGG19-BN)
    set: [model.backbone=vgg19_bn]
    paper: {rank-1: 81.34, rank-5: 87.20, rank-10: 92.64, mAP: 64.44}
  - name: PADP (ResNet-18)
    set: [model.backbone=resnet18]
    paper: {rank-1: 80.76, rank-5: 87.26, rank-10: 92.21, mAP: 64.07}
  - name: PADP (ResNet-34)
    set: [model.backbone=resnet34]
    paper: {rank-1: 81.56, rank-5: 87.42, rank-10: 92.86, mAP: 64.55}
  - name: PADP (ResNet-50)
    set: [model.backbone=resnet50]
    paper: {rank-1: 81.50, rank-5: 87.55, rank-10: 92.23, mAP: 64.52}
  - name: PADP (DenseNet-121)
    set: [model.backbone=densenet121]
    paper: {rank-1: 81.91, rank-5: 87.52, rank-10: 92.87, mAP: 64.55}
  - name: PADP (Inception-v3)
    set: [model.backbone=inception_v3]
    paper: {rank-1: 81.28, rank-5: 87.48, rank-10: 92.85, mAP: 64.24}
