name: custom
reader: folder
path: null  # a folder of class folders, a CSV of file and label, or an .npz
factory: null  # or the import path of a function that gives {"train": Dataset, "test": Dataset}
size: null  # by default the model's own size, or else the largest picture's up to 64
pad: null  # for the random crop; by default an eighth of the size
mirror: true
# For names that do not speak for themselves: of folders, of arrays, or in a CSV's split column.
splits: {train: null, val: null, test: null, ignore: []}
columns: {file: null, label: null, split: null}
pictures: null  # the folder that a CSV's file names start from
