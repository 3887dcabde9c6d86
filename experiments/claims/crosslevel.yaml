# `by` is the gain, in points, that a claim must exceed.
- claim: Cross-level raises top-1 accuracy
  primary: true
  metric: top1
  better: _cross
  worse: ""
  columns: &hosts ["crosslevel/alexnet{}", "crosslevel/nin{}", "crosslevel/googlenet{}"]
- {claim: Cross-level gains about a point of top-1 (over 0.5), metric: top1, by: 0.5, better: _cross, worse: "", columns: *hosts}
- {claim: Cross-level gains about a point of top-5 (over 0.5), metric: top5, by: 0.5, better: _cross, worse: "", columns: *hosts}
- claim: The two-branch network comes within half a point of GoogLeNet
  metric: top1
  by: -0.5
  better: two_branch_cross
  worse: googlenet
  columns: ["crosslevel/{}"]
