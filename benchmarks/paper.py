"""Records the tables of `ggen bench paper`.

    python benchmarks/paper.py

The study runs in an empty folder, since cells that it reused would be of another commit.
"""

from tempfile import TemporaryDirectory

from results import record

import ggen

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        study = ggen.bench("paper", folder)
    if study.cells["failed"]:
        raise SystemExit(f"{study}\n\n{study.summary()}")
    for table in study.tables:
        for row in table.rows:
            data, model, *texts = row.texts
            cells = dict(zip(table.header[2:], texts, strict=True))
            record("paper", {"table": table.title, "data": data, "model": model}, {"cells": cells})
