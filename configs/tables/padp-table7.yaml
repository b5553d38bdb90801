title: "PADP Table 7: queries with a missing part"
note: The parser is trained on CCP, in place of the paper's LIP and 300 labelled images.
data: {parser.data.root: ccp}
columns: {rank-1: with_missing_parts.rank1, rank-5: with_missing_parts.rank5, mAP: with_missing_parts.mAP}
# The recipe's part weight of 2 makes up for Eq. 17's division, which ALIGN does not have.
rows:
  - name: Market-1501, ALIGN
    config: padp/market1501
    data: {data.root: market1501}
    set: [model.variant=align]
    evaluate: [model.part_weight=1]
    paper: {rank-1: 73.34, rank-5: 85.99, mAP: 60.87}
  - name: Market-1501, ALIGN+DROP
    config: padp/market1501
    data: {data.root: market1501}
    set: [model.variant=align+drop]
    paper: {rank-1: 85.10, rank-5: 92.86, mAP: 66.03}
  - name: CUHK03, ALIGN
    config: padp/cuhk03
    data: {data.root: cuhk03}
    set: [model.variant=align]
    evaluate: [model.part_weight=1]
    paper: {rank-1: 85.89, rank-5: 97.52, mAP: 83.56}
  - name: CUHK03, ALIGN+DROP
    config: padp/cuhk03
    data: {data.root: cuhk03}
    set: [model.variant=align+drop]
    paper: {rank-1: 89.98, rank-5: 98.03, mAP: 87.77}
  - name: DukeMTMC-reID, ALIGN
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    set: [model.variant=align]
    evaluate: [model.part_weight=1]
    paper: {rank-1: 73.79, rank-5: 85.64, mAP: 56.70}
  - name: DukeMTMC-reID, ALIGN+DROP
    config: padp/dukemtmc
    data: {data.root: dukemtmc}
    set: [model.variant=align+drop]
    paper: {rank-1: 79.91, rank-5: 89.62, mAP: 62.12}
