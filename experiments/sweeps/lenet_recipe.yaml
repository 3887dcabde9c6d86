caption: What the paper leaves open for the CIFAR LeNet, on its controls
overrides:
  - model.fc_relu=false
  - recipe.weight_decay=0.002
  - evaluate_on=val
parts:
  - ["experiment=table2/baseline,table2/baseline_da,table5/baseline,table5/baseline_da"]
  - ["experiment=table2/dropout,table2/dropout_da,table5/dropout,table5/dropout_da", dropout=0.3]
