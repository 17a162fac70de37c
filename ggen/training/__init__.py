"""The one training loop, for any model plugin. Only `loop` and `device` import torch."""
