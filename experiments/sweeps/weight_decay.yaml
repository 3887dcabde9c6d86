caption: Weight decay, which the paper leaves open, for its best LeNet row
overrides:
  - experiment=table2/cms_dropout
  - recipe.weight_decay=0.0005,0.001,0.002,0.004
  - seed=0,1,2
  - evaluate_on=val
