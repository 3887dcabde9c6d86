caption: The width of the cross layers, for AlexNet on Imagenette
overrides:
  - experiment=crosslevel_imagenette/alexnet
  - cross_level=0,0.125,0.25,0.5,1
  - seed=0,1,2
  - evaluate_on=val
