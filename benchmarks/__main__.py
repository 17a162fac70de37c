"""`python benchmarks`: every speed ratio in one run. `evaluation.py` lists the peers to install."""

import subprocess
import sys
from pathlib import Path

for name in ("training", "evaluation", "reading", "formats", "documents", "commands"):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
