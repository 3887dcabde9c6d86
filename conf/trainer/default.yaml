accelerator: auto  # auto, cpu, gpu or mps
devices: 1  # per run and node; above 1, a run uses DDP
num_nodes: 1
workers: null  # runs at once; by default as many as cores, GPUs and memory allow
runs_per_gpu: null  # by default 1, or up to 12 while CUDA's Multi-Process Service runs
threads: null  # per run; by default the cores divided among the runs
precision: auto  # bf16 where the hardware has it natively, otherwise fp32
fast_layers: true
compile: null  # by default, long runs on a GPU
capture: null  # replay the step as a CUDA graph; by default, networks in the notation on a GPU
evaluations: 20  # held-out scores along the learning curve, at most
checkpoint_min_seconds: 3  # an epoch's end saves unless the last save is younger
checkpoint_max_seconds: 600  # a long epoch saves this often
