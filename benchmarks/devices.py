"""Training and sampling on a GPU, beside the CPU of the same machine.

    OMP_NUM_THREADS=2 python benchmarks/devices.py [CASE ...]

Both devices take the same steps from the same seed, so their losses should be close.
"""

import torch
from harness import parser_for, timed
from results import record

import ggen

# Model, data set, orderer, steps and samples.
CASES = {
    "graphrnn-small": ("graphrnn-rnn", "community-small", "bfs", 1000, 10_000),
    "graphrnn-large": ("graphrnn-rnn", "grid", "bfs", 300, 512),
    "frontier-small": ("frontier", "community-small", "cuthill-mckee", 500, 10_000),
    "frontier-large": ("frontier", "planar", "shelling", 500, 512),
}


def measure(device, model, data, orderer, steps, count):
    recipe = {"model": model, "orderer": orderer, "device": device}
    raw = {"require": "none", "device": device, "seed": 0}
    ggen.fit(data, steps=3, **recipe).sample(2, **raw)  # Compiles, and wakes the device.
    trained = ggen.fit(data, steps=steps, **recipe)
    return {
        "ms_per_step": 1000 * trained.record.progress.seconds / steps,
        "validation_loss": trained.record.progress.best_loss,
        "ms_per_sample": 1000 * timed(trained.sample, count, **raw).seconds / count,
    }


def main():
    parser = parser_for(__doc__, CASES)
    names = parser.parse_args().cases
    if not torch.cuda.is_available():
        parser.error("torch finds no CUDA device")
    for name in names:
        model, data, _, steps, count = CASES[name]
        row = {"model": model, "set": data, "steps": steps, "samples": count}
        row |= {"card": torch.cuda.get_device_name(), "torch": torch.__version__}
        row |= {device: measure(device, *CASES[name]) for device in ("cpu", "cuda")}
        record("devices", {"case": name}, row)


if __name__ == "__main__":
    main()
