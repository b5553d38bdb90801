title: "BMPP Table 3: the masks and the flip"
note: The paper names no protocol for CUHK03; this assumes the classic one on detected boxes.
config: bmpp/market1501
data: {rdn.data.root: div2k or ccp, parser.data.root: atr or ccp}
columns: {mAP: mAP, rank-1: rank1, rank-10: rank10}
figures: [rdn, matches]
rows:
  - name: Market-1501, classification model
    data: {data.root: market1501}
    config: bmpp/classifier
    paper: {mAP: 74.85, rank-1: 90.05, rank-10: 98.95}
  - name: Market-1501, BMPP without flip
    data: {data.root: market1501}
    evaluate: [test.flip=false]
    paper: {mAP: 80.02, rank-1: 91.32, rank-10: 97.75}
  - name: Market-1501, BMPP with flip
    data: {data.root: market1501}
    paper: {mAP: 81.50, rank-1: 93.04, rank-10: 98.01}
  - name: CUHK03, classification model
    data: {data.root: cuhk03}
    set: [data.protocol=classic, data.splits=20]
    config: bmpp/classifier
    paper: {rank-1: 90.87, rank-10: 98.80}
  - name: CUHK03, BMPP without flip
    data: {data.root: cuhk03}
    set: [data.protocol=classic, data.splits=20]
    evaluate: [test.flip=false]
    note: "doubtful: the paper's 85.88 repeats a value of Table 2 and contradicts its text"
    paper: {rank-1: 85.88, rank-10: 98.79}
  - name: CUHK03, BMPP with flip
    data: {data.root: cuhk03}
    set: [data.protocol=classic, data.splits=20]
    paper: {rank-1: 92.67, rank-10: 98.95}
