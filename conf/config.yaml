# docs/configs.md explains every setting.
defaults:
  - _self_
  - dataset: null
  - model: default
  - recipe: default
  - budget: paper
  - trainer: default
  - logger: tensorboard
  - callbacks: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
arch: null
method: null  # what fills Q: cms, wms, wms_cms, dropnode, dropout, dropout2d, dropblock, none, or your own ideas.Noise
rate: null  # the shuffle ratio r
per_sample: false
also: null  # layers that follow each Q, whatever fills it
dropout: null  # false removes every DP; true adds one if there is none; a number also sets the ratio
cross_level: 0
widen: 0
sites: null  # for a torchvision, timm or own model: the modules that Q follows
pretrained: false
augment: false
evaluate_on: test

# Left null, these come from the recipe and the budget.
epochs: null
lr: null
batch_size: null

data_dir: data
cache_dir: null  # the user's cache folder
runs_dir: runs
results_dir: results

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${runs_dir}/.hydra/${now:%Y-%m-%d_%H-%M-%S-%f}
    subdir: .
  job:
    name: shufflenode
    chdir: false
  help:
    template: |
      shufflenode train [-m] [KEY=VALUE ...]

        shufflenode train experiment=table2/cms_dropout_da seed=1 budget=short
        shufflenode train dataset=cifar10 arch="conv(32,5) - MP - CMS(0.3) - FC(10)"
        shufflenode train -m experiment=table2/cms rate=0.1,0.2,0.3 evaluate_on=val

      == Groups (group=option) ==

      $APP_CONFIG_GROUPS

      == Settings (key=value) ==

      $CONFIG

      --hydra-help lists Hydra's own flags.
