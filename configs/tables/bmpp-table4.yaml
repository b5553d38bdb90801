title: "BMPP Table 4: against other methods"
note: The paper names no protocol for CUHK03; this assumes the classic one on detected boxes.
config: bmpp/market1501
data: {rdn.data.root: div2k or ccp, parser.data.root: atr or ccp}
columns: {mAP: mAP, rank-1: rank1, rank-5: rank5, rank-10: rank10}
figures: [matches]
rows:
  - {name: "Market-1501, BoW+Kissme", quoted: true, paper: {mAP: 20.80, rank-1: 44.40, rank-5: 63.90, rank-10: 72.20}}
  - {name: "Market-1501, Li et al.", quoted: true, paper: {mAP: 57.50, rank-1: 80.30}}
  - {name: "Market-1501, MGCAM", quoted: true, paper: {mAP: 74.30, rank-1: 83.80}}
  - {name: "Market-1501, HA-CNN", quoted: true, paper: {mAP: 75.70, rank-1: 91.20}}
  - {name: "Market-1501, AlignedReID", quoted: true, paper: {mAP: 79.40, rank-1: 91.00, rank-5: 96.30}}
  - {name: "Market-1501, SPReID", quoted: true, paper: {mAP: 81.34, rank-1: 92.54, rank-5: 97.15, rank-10: 98.10}}
  - name: Market-1501, BMPP
    data: {data.root: market1501}
    paper: {mAP: 81.50, rank-1: 93.04, rank-5: 97.35, rank-10: 98.01}
  - name: Market-1501, BMPP as printed
    data: {data.root: market1501}
    config: bmpp/market1501_as_printed
    paper: {mAP: 81.50, rank-1: 93.04, rank-5: 97.35, rank-10: 98.01}
  - {name: "CUHK03, HA-CNN", quoted: true, paper: {rank-1: 44.40}}
  - {name: "CUHK03, MGCAM", quoted: true, paper: {rank-1: 50.14}}
  - {name: "CUHK03, FT-JSTL+DGD", quoted: true, paper: {rank-1: 75.30}}
  - {name: "CUHK03, AlignedReID", quoted: true, paper: {rank-1: 88.30, rank-5: 97.10, rank-10: 98.50}}
  - {name: "CUHK03, HydraPlus", quoted: true, paper: {rank-1: 91.80, rank-5: 98.40, rank-10: 99.10}}
  - {name: "CUHK03, SPReID", quoted: true, paper: {rank-1: 93.89, rank-5: 98.76, rank-10: 99.51}}
  - name: CUHK03, BMPP
    data: {data.root: cuhk03}
    set: [data.protocol=classic, data.splits=20]
    paper: {rank-1: 92.67, rank-5: 97.65, rank-10: 98.95}
