# A claim pools the paired differences between two rows over columns; {} stands for the row.
# A column counts only if its `controls` reproduce the paper.
- claim: CMS beats Dropout
  primary: true
  better: cms
  worse: dropout
  controls: &both [baseline, dropout]
  columns: &every_column
    - table2/{}
    - table2/{}_da
    - table3/{}_da
    - table4/{}
    - table4/{}_da
    - table5/{}
    - table5/{}_da
    - table6/{}
    - table6/{}_da
    - table7/{}
    - table8/{}_da
- {claim: Adding Dropout to CMS helps further, primary: true, better: cms_dropout, worse: cms, controls: *both, columns: *every_column}
- claim: ShuffleNode beats DropNode
  primary: true
  better: cms
  worse: dropnode
  controls: [baseline]
  columns: ["table1/lenet_{}", "table1/allcnn_{}"]
- {claim: CMS raises inter-class separation, primary: true, metric: separation, better: cms, worse: baseline, controls: *both, columns: ["table7/{}"]}
- {claim: WMS raises inter-class separation, metric: separation, better: wms, worse: baseline, controls: *both, columns: ["table7/{}"]}
- {claim: Dropout raises inter-class separation, metric: separation, better: dropout, worse: baseline, controls: *both, columns: ["table7/{}"]}
- {claim: CMS beats the baseline, better: cms, worse: baseline, controls: *both, columns: *every_column}
- {claim: WMS beats the baseline, better: wms, worse: baseline, controls: *both, columns: *every_column}
- {claim: WMS beats Dropout, better: wms, worse: dropout, controls: *both, columns: *every_column}
- {claim: Adding Dropout to WMS helps further, better: wms_dropout, worse: wms, controls: *both, columns: *every_column}
- claim: DropNode beats the baseline
  better: dropnode
  worse: baseline
  controls: [baseline]
  columns: ["table1/lenet_{}", "table1/allcnn_{}"]
