"""The whole job in one call: fit, sample, and score beside the baselines."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggen.data import write
from ggen.evaluation import Evaluation, Scorer, metric_names
from ggen.graphs import Graphs
from ggen.notes import note, quietly
from ggen.options import by_stage
from ggen.pipeline.fitting import fit_baseline, fit_setup
from ggen.pipeline.redrawing import Tally
from ggen.pipeline.requests import Sampling
from ggen.pipeline.setup import STAGES, Recipe, Setup, profile_of
from ggen.pipeline.trained import Trained
from ggen.plan import Plan
from ggen.registry import plugins
from ggen.specs import BaselineSpec
from ggen.store.directory import RunDirectory, write_json


@dataclass(frozen=True)
class Run:
    model: Trained
    samples: Graphs
    tally: Tally
    evaluation: Evaluation
    baselines: Mapping[str, Evaluation]
    train: Graphs
    test: Graphs

    def evaluations(self) -> dict[str, Evaluation]:
        return {self.model.record.model.name: self.evaluation, **self.baselines}

    def to_dict(self) -> dict[str, Any]:
        """The content of metrics.json."""
        return {
            **self.evaluation.to_dict(),
            "sampling": {**vars(self.tally), "rejected_share": self.tally.rejected_share},
            "test_twins": self.model.record.split.test_twins,
            "baselines": {name: scores.to_dict() for name, scores in self.baselines.items()},
        }


def run(
    data: Any = None,
    *,
    count: int = 256,
    nodes: int | str | Sequence[int] | None = None,
    require: str | Sequence[str] | None = "auto",
    temperature: float = 1.0,
    graph_class: str | None = None,
    extend: Any = None,
    protocol: str | None = None,
    metrics: Sequence[str] | None = None,
    options: Mapping[str, Any] | None = None,
    out: Path | str | None = None,
    resume: bool = False,
    force: bool = False,
    **training: Any,
) -> Run:
    """Hold out a test set, fit, sample and evaluate. `training` takes the arguments of `fit`."""
    # A metric's options are set under its name, beside the stages of training.
    grouped = by_stage(options or {}, (*STAGES, *metric_names()))
    recipe = Recipe(data, options={stage: grouped.pop(stage) for stage in STAGES}, **training)
    setup = Setup(recipe, hold_out_test=True)
    train, test = setup.seen_graphs(), setup.graphs.take(setup.split.test)
    scoring = {f"{name}.{k}": v for name, values in grouped.items() for k, v in values.items()}
    scorer = Scorer(
        setup.learnable_part(test),
        train=setup.learnable_part(train),
        protocol=protocol,
        metrics=metrics,
        seed=setup.seed,
        options=scoring,
    )
    device = setup.training.device
    sampling = Sampling(count, nodes, require, temperature, graph_class, extend, device)
    with quietly():
        sampling.request(setup.generator, profile_of(setup.learnable_part(train), setup.plans[0]))
    with nullcontext() if out is None else RunDirectory(out).claimed(force, resume) as directory:
        model = fit_setup(setup, directory, resume, force)
        redrawer = model.redrawer(sampling, setup.seed)
        samples = Graphs.concatenate(list(redrawer.batches()))
        if directory:
            write(samples, directory.samples, force=True)
        evaluation = scorer.score(samples)
        baselines = _baselines(setup, model, scorer, count)
        result = Run(model, samples, redrawer.tally, evaluation, baselines, train, test)
        if directory:
            write_json(directory.metrics, result.to_dict())
            note(f"The model, its samples and their scores are in {directory.path}.")
        return result


def _baselines(setup: Setup, model: Trained, scorer: Scorer, count: int) -> dict[str, Evaluation]:
    evaluations = {}
    for spec in plugins().all(BaselineSpec):
        fits = Plan(spec).unmet(model.record.profile.facts) is None
        if spec.beside_runs and fits and spec is not setup.generator:
            with quietly():
                samples = fit_baseline(setup, spec, {}).sample(
                    count, require="none", seed=setup.seed
                )
                evaluations[spec.name] = scorer.score(samples)
    return evaluations
