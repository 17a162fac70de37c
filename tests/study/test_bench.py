import json
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, stdev

import msgspec
import networkx as nx
import psutil
import pytest
import requests

import ggen
from ggen._support.machine import cores
from ggen.study import jobs
from ggen.study.cells import Planner
from ggen.study.design import read_design
from ggen.study.workers import local_workers


def counts(study):
    return {status: count for status, count in study.cells.items() if count}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_only_what_is_missing_runs(tiny, tmp_path):
    first = ggen.bench(tiny, tmp_path, jobs=1)
    files = {name: (tmp_path / name).read_bytes() for name in ("results.csv", "tables.tex")}
    assert counts(first) == {"ran": 4}
    assert counts(ggen.bench(tiny, tmp_path)) == {"reused": 4}
    assert files == {name: (tmp_path / name).read_bytes() for name in files}

    one, another = sorted((tmp_path / "cells").iterdir())[:2]
    next(one.glob("scores-*")).write_text("{")
    (another / "model.safetensors").write_bytes(b"")
    extended = ggen.bench(tiny | {"seeds": [0, 1, 2]}, tmp_path, jobs=1)
    assert counts(extended) == {"reused": 2, "ran": 4}
    assert {row["value"] for row in first.rows} <= {row["value"] for row in extended.rows}

    records = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cells/*/run.json")}
    ggen.bench(tiny | {"metrics": ["edges"], "count": 9}, tmp_path, jobs=1)
    assert records == {path: path.stat().st_mtime_ns for path in records}
    assert len(ggen.load(one).sample(3)) == 3


def test_where_chooses_the_samples_and_the_test_graphs_as_in_a_single_run(tmp_path):
    paths = [nx.path_graph(size) for size in list(range(2, 12)) * 10]
    for path in paths:
        path.graph["length"] = len(path)
    ggen.write(paths, data := tmp_path / "paths.jsonl")
    asked = {"count": 20, "metrics": ["nodes"], "require": "none"}
    wheres = ["length>8", ["length>3", "length<7"]]
    study = asked | {"data": str(data), "model": "copy", "where": wheres, "figures": False}
    rows = ggen.bench(study, tmp_path / "out", jobs=1).rows
    runs = [ggen.run(data, model="copy", where=where, **asked) for where in wheres]
    assert len({row["data"] for row in rows}) == 2
    assert [row["value"] for row in rows if row["metric"] == "nodes"] == pytest.approx(
        [run.evaluation.metrics["nodes"].value for run in runs]
    )


def test_tables_hold_the_mean_and_spread_of_what_single_runs_give(tiny, tmp_path):
    arguments = {key: tiny[key] for key in ("options", "count", "metrics")}
    scores = [
        ggen.run("community-small", model="ba", seed=s, require="none", **arguments).evaluation
        for s in tiny["seeds"]
    ]
    (table,) = ggen.bench(tiny, tmp_path, jobs=1).tables
    assert table.header == ("Data", "Model", "degree", "nodes", "connected", "Training (s)")
    assert [row.texts[1] for row in table.rows] == ["er", "ba", "floor"]
    for row, part in zip(table.rows[1:], ("value", "floor"), strict=True):
        values = [getattr(each["degree"], part) for each in scores]
        assert row.texts[2] == f"{mean(values):.4f} ± {stdev(values):.4f}"


def test_failures_stop_no_other_cell(tiny, moody, tmp_path, csv_rows):
    study = tiny | {"models": ["fails", "crashes", "talks", "graphrnn-rnn"], "seeds": 0}
    study["orderer"] = "topo"
    study["data"] = ["community-small", str(tmp_path / "absent.g6")]
    result = ggen.bench(study, tmp_path / "out", jobs=1)
    assert counts(result) == {"ran": 1, "failed": 6, "skipped": 1}
    rows = {(Path(r["data"]).name, r["variant"]): r for r in csv_rows(tmp_path / "out")}
    assert rows["community-small", "fails"]["reason"] == "ValueError: out of luck"
    assert "status 9" in rows["community-small", "crashes"]["reason"]
    assert "needs directed acyclic graphs" in rows["community-small", "graphrnn-rnn"]["reason"]
    assert "no file or folder" in rows["absent.g6", "talks"]["reason"]
    assert "out of luck" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (tmp_path / "threads").read_text() == "1"

    (tmp_path / "mended").touch()
    study |= {"data": "community-small", "models": ["fails", "talks"]}
    assert counts(ggen.bench(study, tmp_path / "out", jobs=1)) == {"reused": 1, "ran": 1}


def test_new_grids_are_counted_against_the_training_graphs(tmp_path):
    (tmp_path / "shapes.py").write_text(
        "import networkx as nx, ggen\n"
        "class Shapes:\n"
        "    def fit(self, graphs, rng): return {}\n"
        "    def sample(self, *_):\n"
        "        sides = (2, 3), (2, 7), (7, 2), (3, 8), (1, 9)\n"
        "        return ggen.read([nx.grid_2d_graph(*each) for each in sides])\n"
        "@ggen.hookimpl\n"
        "def ggen_baselines():\n"
        "    yield ggen.BaselineSpec(name='shapes', summary='', build=lambda *_: Shapes())\n"
    )
    ggen.write([nx.grid_2d_graph(3, 2)] * 10, tmp_path / "grids.g6")
    columns = [
        "grid",
        "new.grid",
        "distinct.grid",
        {"value": "data.test_graphs", "below": "data.graphs"},
    ]
    study = {"data": str(tmp_path / "grids.g6"), "model": "shapes", "count": 5, "metrics": "grid"}
    ggen.registry.plugins().add_file(tmp_path / "shapes.py")
    try:
        (table,) = ggen.bench(study | {"columns": columns}, tmp_path / "out").tables
    finally:
        ggen.registry.plugins.cache_clear()
    assert table.rows[0].texts[2:6] == ("80.0%", "3", "2", "80.0%")


@pytest.mark.parametrize("data", ["results.csv", "."])
def test_a_study_does_not_write_over_or_among_its_data(data, tiny, tmp_path):
    ggen.write(ggen.read("grid-small"), own := tmp_path / "results.csv")
    before = own.read_bytes()
    with pytest.raises(ggen.GgenError, match="the input"):
        ggen.bench(tiny | {"data": str(tmp_path / data), "options": {}}, tmp_path, force=True)
    assert own.read_bytes() == before


def test_the_command(cli, tiny):
    Path("s.toml").write_bytes(msgspec.toml.encode(tiny))
    assert "4 waiting" in cli("bench", "s.toml", "--dry-run").stderr
    assert not Path("ggen-runs").exists()
    result = cli("bench", "s.toml", "--jobs", cores() + 1)
    assert "can serve only" in result.stderr
    assert result.stdout == Path("ggen-runs/s/tables.md").read_text("utf-8")
    assert json.loads(cli("bench", "s.toml", "--json").stdout)["cells"]["reused"] == 4
    assert "is not empty" in cli("bench", "s.toml", "--out", ".", fails=True).stderr
    assert "Did you mean 'paper'" in cli("bench", "papr", fails=True).stderr
    Path("s.toml").write_text('data = "absent.g6"\nmodel = "er"')
    assert "1 cell failed" in cli("bench", "s.toml", fails=True).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_keeps_its_cells_and_leaves_no_process(stop, tiny, moody, tmp_path):
    study = tiny | {"models": ["er", "hangs"], "seeds": 0}
    (tmp_path / "s.toml").write_bytes(msgspec.toml.encode(study))
    # A test run in the background starts with Ctrl-C ignored.
    code = "import signal, ggen.cli; signal.signal(2, signal.default_int_handler); ggen.cli.main()"
    command = [sys.executable, "-c", code, "bench", "s.toml", "--out", "out", "--jobs", "1"]
    command += ["--plugin", moody]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: (tmp_path / "pid").exists() and any(tmp_path.glob("out/*/*/scores-*")))
        worker = psutil.Process(int((tmp_path / "pid").read_text()))
        process.send_signal(stop)
        assert "leaked" not in process.communicate(timeout=60)[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 10)
    assert counts(ggen.bench(study, tmp_path / "out", dry_run=True)) == {"reused": 1, "waiting": 1}


def test_no_thread_of_a_worker_waits_on_its_input(tiny, moody, tmp_path):
    """On Windows, importing SciPy deadlocks if one does."""
    study = ggen.bench(tiny | {"models": "listens", "seeds": 0}, tmp_path / "out", jobs=1)
    assert counts(study) == {"ran": 1}, study.rows[0]["reason"]


def test_a_plain_script_runs_once_among_the_users_own_files(tiny, moody, tmp_path):
    """It has no main guard, the folder has namesakes of Python's modules, and a plugin prints."""
    (folder := tmp_path / "project").mkdir()
    for name in ("random", "signal", "queue"):
        (folder / f"{name}.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "script.py").write_text(
        f"import ggen.registry, pathlib\nggen.registry.plugins().add_file(pathlib.Path(r'{moody}'))"
        f"\nprint(ggen.bench({tiny | {'models': 'talks', 'seeds': 0}}, 'out').summary())"
    )
    command = [sys.executable, tmp_path / "script.py"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.stdout == "1 cell: 0 reused, 1 ran, 0 failed, 0 skipped.\n"
    assert result.stderr.split() == ["fitting"]


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tiny, moody, tmp_path):
    distributed = pytest.importorskip("distributed")
    study = tiny | {"models": ["graphrnn-rnn", "hangs", "er"], "steps": 8}
    quiet = {"host": "127.0.0.1", "dashboard_address": None}
    # The scheduler's and the workers' own HTTP servers stay on loopback too.
    scheduler_options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs=scheduler_options, **quiet
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads", "1", "--local-directory", tmp_path / "dask"]
        workers = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
        try:
            with ThreadPoolExecutor() as pool:
                address = cluster.scheduler_address
                running = pool.submit(ggen.bench, study, tmp_path / "far", scheduler=address)
                wait_for(lambda: (tmp_path / "pid").exists() or running.done())
                hung = int((tmp_path / "pid").read_text())
                next(worker for worker in workers if worker.pid == hung).kill()
                far = running.result()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    near = ggen.bench(study, tmp_path / "near", jobs=1)
    assert counts(far) == counts(near) == {"ran": 6}
    assert [r | {"training_seconds": 0} for r in far.rows] == [
        r | {"training_seconds": 0} for r in near.rows
    ]
    for weights in (tmp_path / "far").glob("cells/*/model.safetensors"):
        twin = tmp_path / "near" / weights.relative_to(tmp_path / "far")
        assert weights.read_bytes() == twin.read_bytes()


def test_a_worker_needs_no_shared_files(moody, tmp_path):
    ggen.write(ggen.read("grid-small"), tmp_path / "own" / "grids.g6")
    design = read_design({"data": str(tmp_path / "own"), "model": "talks", "metrics": "nodes"})
    slot = Planner(design).slot(design.tables[0].combinations[0])
    job = jobs.CellJob(slot.cell, jobs.CellResults(), {moody: moody.read_bytes()})
    shutil.rmtree(tmp_path / "own")
    moody.unlink()
    with local_workers(1, 1) as submit:
        products = pickle.loads(submit(jobs.perform, pickle.dumps(job)).result())
    assert (list(products.scores), products.failures) == ([slot.scoring], {})


def test_data_that_cannot_be_downloaded_fails_once_and_with_the_remedy(tiny, tmp_path, monkeypatch):
    attempts = []

    def offline(address, **_):
        attempts.append(address)
        raise requests.ConnectionError

    monkeypatch.setattr("requests.get", offline)
    monkeypatch.setattr("ggen_plugins.datasets.downloads._PAUSE_SECONDS", ())
    monkeypatch.setenv("GGEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GGEN_DATA_DIR", raising=False)
    study = ggen.bench(tiny | {"data": ["ego-small", "tree"]}, tmp_path / "out", jobs=1)
    assert counts(study) == {"ran": 4, "failed": 4}
    assert len(attempts) == 1
    assert all("set GGEN_DATA_DIR" in row["reason"] for row in study.rows if row["value"] is None)
