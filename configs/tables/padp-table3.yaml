title: "PADP Table 3: Market-1501"
note: The parser is trained on CCP, in place of the paper's LIP and 300 labelled images.
config: padp/market1501
data: {data.root: market1501, parser.data.root: ccp}
columns: {rank-1: rank1, rank-5: rank5, rank-10: rank10, mAP: mAP}
figures: [masks, matches]
rows:
  - {name: PersonNet, quoted: true, paper: {rank-1: 37.21, mAP: 18.57}}
  - {name: BoW+kissme, quoted: true, paper: {rank-1: 47.25, mAP: 21.88}}
  - {name: PAN, quoted: true, paper: {rank-1: 71.59, rank-5: 83.89, mAP: 51.51}}
  - {name: HydraPlus-Net, quoted: true, paper: {rank-1: 76.90, rank-5: 91.30, rank-10: 94.50}}
  - {name: Part-Aligned, quoted: true, paper: {rank-1: 81.00, rank-5: 92.00, rank-10: 94.70, mAP: 63.40}}
  - {name: SVDNet, quoted: true, paper: {rank-1: 82.30, rank-5: 92.30, rank-10: 95.20, mAP: 62.10}}
  - {name: PDC, quoted: true, paper: {rank-1: 84.14, rank-5: 92.73, rank-10: 94.92, mAP: 63.41}}
  - {name: AACN, quoted: true, paper: {rank-1: 85.90, mAP: 66.87}}
  - {name: PSE, quoted: true, paper: {rank-1: 87.70, rank-5: 94.50, rank-10: 96.80, mAP: 69.00}}
  - name: PADP (VGG19-BN)
    set: [model.backbone=vgg19_bn]
    paper: {rank-1: 88.21, rank-5: 95.30, rank-10: 96.97, mAP: 70.86}
  - name: PADP (ResNet-18)
    set: [model.backbone=resnet18]
    paper: {rank-1: 87.71, rank-5: 95.10, rank-10: 96.58, mAP: 69.02}
  - name: PADP (ResNet-34)
    set: [model.backbone=resnet34]
    paper: {rank-1: 88.95, rank-5: 95.41, rank-10: 97.42, mAP: 70.93}
  - name: PADP (ResNet-34), as printed
    config: padp/market1501_as_printed
    paper: {rank-1: 88.95, rank-5: 95.41, rank-10: 97.42, mAP: 70.93}
  - name: PADP (ResNet-50)
    set: [model.backbone=resnet50]
    paper: {rank-1: 88.24, rank-5: 95.61, rank-10: 97.18, mAP: 70.28}
  - name: PADP (DenseNet-121)
    set: [model.backbone=densenet121]
    paper: {rank-1: 88.81, rank-5: 95.13, rank-10: 96.85, mAP: 71.33}
  - name: PADP (Inception-v3)
    set: [model.backbone=inception_v3]
    paper: {rank-1: 88.84, rank-5: 95.43, rank-10: 97.00, mAP: 70.56}
