"""What the fork server imports, once for all the workers."""

import atexit
import gc
import os

os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # CUDA does not survive a fork, so no import may start it
gc.disable()  # nearly all that an import makes is there to stay

import shufflenode.runner.tasks  # noqa: E402
import shufflenode.training.health  # noqa: E402
import shufflenode.training.pictures  # noqa: E402, F401

gc.freeze()
gc.enable()
atexit.register(os._exit, 0)  # whoever reads the command's output would wait for the server to take torch apart
