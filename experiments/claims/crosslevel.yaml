# `by` is the gain, in points, that a claim must exceed.
- claim: Cross-level raises top-1 accuracy
  primary: true
  metric: top1
  better: _cross
  worse: ""
  controls: [""]
  columns: &hosts ["crosslevel/alexnet{}", "crosslevel/nin{}", "crosslevel/googlenet{}"]
- {claim: Cross-level gains about a point of top-1 (over 0.5), metric: top1, by: 0.5, better: _cross, worse: "", controls: [""], columns: *hosts}
- {claim: Cross-level gains about a point of top-5 (over 0.5), metric: top5, by: 0.5, better: _cross, worse: "", controls: [""], columns: *hosts}
- claim: The two-branch network comes within half a point of GoogLeNet
  metric: top1
  by: -0.5
  better: two_branch_cross
  worse: googlenet
  controls: [googlenet]
  columns: ["crosslevel/{}"]
# Imagenette has no figures in the paper, so these have no controls and say nothing of ImageNet.
- claim: On Imagenette, cross-level beats the plain network
  metric: top1
  better: _cross
  worse: ""
  columns: &imagenette ["crosslevel_imagenette/alexnet{}", "crosslevel_imagenette/nin{}", "crosslevel_imagenette/googlenet{}"]
- {claim: "On Imagenette, cross-level beats an equally wide network", metric: top1, better: _cross, worse: _wide, columns: *imagenette}
