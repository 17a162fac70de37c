"""Networks on devices: choosing one, building and restoring weights, and sharing the cores."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from torch import nn

from ggen.arrays import NamedArrays
from ggen.errors import GgenError
from ggen.weights import require_shapes

Network = TypeVar("Network", bound=nn.Module)


def find_device(name: str) -> torch.device:
    kind, _, number = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (number and not number.isdecimal()):
        raise GgenError(f"Unknown device '{name}'. Choices: cpu, cuda, cuda:N, mps.")
    if kind == "cpu":
        return torch.device(kind)
    present = torch.cuda.device_count() if kind == "cuda" else torch.backends.mps.is_available()
    if int(number or 0) >= present:
        raise GgenError(f"This torch ({torch.__version__}) finds no '{name}'. Use --device cpu.")
    return torch.device(name)


def seeded(build: Callable[[], Network], seed: int) -> Network:
    """Build on the CPU, leaving torch's global random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()


def weights_of(network: nn.Module) -> NamedArrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def restored(build: Callable[[], Network], weights: NamedArrays, device: str = "cpu") -> Network:
    network = seeded(build, 0)
    require_shapes(weights, {name: array.shape for name, array in weights_of(network).items()})
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.to(find_device(device)).eval().requires_grad_(False)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Idle torch threads spin, so a model that brings its own threads limits torch to one."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
