name: custom
reader: folder
path: null  # a folder of class folders, a CSV of file and label, or an .npz
size: null  # by default the model's own size, or else the largest picture's up to 64
pad: null  # for the random crop; by default an eighth of the size
mirror: true
