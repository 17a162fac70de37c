"""A local worker: `python -m ggen.study.process` answers each job on its input with products."""

import os
import pickle
import sys
import threading
from queue import SimpleQueue


def _listen(jobs: SimpleQueue[bytes]) -> None:
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        # The input ends when the study does, however that comes about.
        os._exit(0)


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A plugin that prints must not garble the answers.
    from ggen.study.work import perform

    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        pickle.dump(perform(jobs.get()), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
