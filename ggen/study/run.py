"""One experiment: fit, sample, and score against held-out graphs beside the baselines."""

import filecmp
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from ggen._support.files import refuse_existing
from ggen._support.notes import note, quietly, warn
from ggen._support.seeds import stream
from ggen._support.text import counted
from ggen.data import write
from ggen.data.domains import domain_of, with_own_columns
from ggen.errors import GgenError
from ggen.evaluation import Evaluation, Scorer, Verdict, as_html, as_text, metric_names
from ggen.generation.arguments import Recipe, Sampling, require_known
from ggen.generation.fitting import claimed, fit, fit_setup
from ggen.generation.rejection import Tally
from ggen.generation.requests import count_for, has_class, interpret, names_and_functions
from ggen.generation.setup import STAGES, Setup
from ggen.generation.trained import Trained
from ggen.generation.where import parse_where
from ggen.graphs import Graphs
from ggen.options import by_stage
from ggen.registry import plugins
from ggen.specs import BaselineSpec
from ggen.store.directory import write_json

_FEWEST_TO_SPLIT = 10
"""Of fewer graphs, training can spare none, and one or two test graphs would say nothing."""
_BASELINE_GRAPHS = 20_000
"""The baselines beside a run learn from a random sample of at most this many."""


@dataclass(frozen=True, repr=False)
class Run:
    """What `ggen.run` returns. Printing it gives the verdict and the table of scores.

    Attributes:
        model: The trained model.
        samples: The graphs that it made.
        tally: How many draws were rejected, and how many samples steered or repaired.
        evaluation: The verdict on the samples, and their scores.
        baselines: The same for each baseline, by name.
        baseline_tallies: The tally of each baseline.
        train: The graphs that the model has seen.
        test: Those held out. With too few graphs to hold any out, it is `train` itself.
    """

    model: Trained
    samples: Graphs
    tally: Tally
    evaluation: Evaluation
    baselines: Mapping[str, Evaluation]
    baseline_tallies: Mapping[str, Tally]
    train: Graphs
    test: Graphs

    @property
    def verdict(self) -> Verdict:
        """That of `evaluation`."""
        return self.evaluation.verdict

    def __repr__(self) -> str:
        samples = counted(len(self.samples), "sample")
        return f"<Run: {self.verdict.level}; {samples} of {self.model.record.model.name}>"

    def __str__(self) -> str:
        return as_text(self.evaluations())

    def _repr_html_(self) -> str:
        return as_html(self.evaluations())

    def evaluations(self) -> dict[str, Evaluation]:
        """The model's and then the baselines', by name."""
        return {self.model.record.model.name: self.evaluation, **self.baselines}

    def report(self, path: Path | str, *, force: bool = False) -> None:
        """Write a page with the verdict, samples beside real graphs, scores and charts.

        Args:
            path: The HTML file to write.
            force: Replace it if it exists.
        """
        from ggen.report.page import write_run_page

        refuse_existing(Path(path), force)
        write_run_page(self, Path(path), force)

    def to_dict(self) -> dict[str, Any]:
        """The content of metrics.json."""
        return {
            **self.evaluation.to_dict(),
            "sampling": self.tally.to_dict(),
            "test_twins": self.model.record.split.test_twins,
            "baselines": {
                name: {**scores.to_dict(), "sampling": self.baseline_tallies[name].to_dict()}
                for name, scores in self.baselines.items()
            },
        }


def run(
    data: Any = None,
    *,
    count: int | None = None,
    protocol: str | None = None,
    metrics: Sequence[str] | None = None,
    options: Mapping[str, Any] | None = None,
    out: Path | str | None = None,
    resume: bool = False,
    force: bool = False,
    **arguments: Any,
) -> Run:
    """Hold out a test set, fit, sample, and judge the samples beside simple baselines.

    Of fewer than ten graphs none is held out: the samples are compared with the training graphs.

    Args:
        data: Anything that `read` takes. Default: a built-in set that suits the model.
        count: The number of samples. Default: 256, or 5 of one network.
        protocol: The table of metrics. Default: the one for the kind of graph.
        metrics: Only these metrics or, written `+NAME`, these as well.
        options: As for `fit`, and also `split.test` and `METRIC.KEY`.
        out: A run directory for the model, its samples, their scores and report.html.
        resume: Start the run in `out`, go on with it, or find it finished.
        force: Replace what `out` holds.
        **arguments: The other keywords of `fit`, and the controls of `Trained.sample`.

    Returns:
        The model, its samples, the verdict and the scores.

    Example:
        >>> result = ggen.run("grid-small", model="er", count=20, metrics=["degree"])
        >>> result
        <Run: differs; 20 samples of er>
    """
    require_known(arguments, Recipe, Sampling)
    names = {each.name for each in fields(Sampling)} - {each.name for each in fields(Recipe)}
    controls = {name: arguments.pop(name) for name in names & arguments.keys()}
    stage_options, metric_options = divide_options(options or {})
    recipe = Recipe(data, options=stage_options, **arguments)
    setup = Setup(recipe, hold_out_test=True, fewest_to_split=_FEWEST_TO_SPLIT)
    count = count_for(setup.profile, count, 256)
    sampling = Sampling(count, **controls, device=setup.training.device)
    check_sampling(setup, sampling)
    train, test = _compared(setup, sampling.graph_class, sampling.where)
    scorer = scorer_for(
        setup, protocol, metrics, metric_options, sampling.graph_class, sampling.where
    )
    with claimed(out, [data, sampling.extend], resume, force) as directory:
        model = fit_setup(setup, directory, resume, force)
        samples, tally = model.sampler(sampling, setup.seed).gathered()
        if directory:
            _store(samples, directory.samples, force)
        score = partial(scorer.score, sizes_asked=sampling.nodes is not None)
        evaluation, baselines, tallies = score(samples), {}, {}
        for name, graphs, tallies[name] in _baseline_samples(setup, train, sampling):
            with quietly():
                baselines[name] = score(graphs)
        result = Run(model, samples, tally, evaluation, baselines, tallies, train, test)
        if directory:
            write_json(directory.metrics, result.to_dict())
            result.report(directory.report, force=True)
            note(f"The model, its samples, their scores and report.html are in {directory.path}.")
        return result


def divide_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the stages of training, and those that are set under a metric's name."""
    grouped = by_stage(options, (*STAGES, *metric_names()))
    stages = {stage: grouped.pop(stage) for stage in STAGES}
    return stages, {metric: values for metric, values in grouped.items() if values}


def scorer_for(
    setup: Setup,
    protocol: str | None,
    metrics: Sequence[str] | None,
    options: Mapping[str, Any],
    graph_class: str | None = None,
    where: str | Sequence[str] | None = None,
) -> Scorer:
    """Against the test graphs, with only those labels and columns that are learnt."""
    parts = _compared(setup, graph_class, where)
    train, test = (with_own_columns(setup.learnable_part(part), part) for part in parts)
    seen = None if setup.test is setup.seen and len(train) == 1 else train
    return Scorer(
        test, train=seen, protocol=protocol, metrics=metrics, seed=setup.seed, options=options
    )


def check_sampling(setup: Setup, sampling: Sampling) -> None:
    """Refuse before training what the generator could not do after it."""
    orderer = setup.plans[0].orderer
    parse_where(sampling.where, setup.columns.learnt)
    with quietly():
        interpret(
            sampling,
            setup.generator,
            setup.profile.after(orderer.gives if orderer else ()),
            (),
            setup.learnt_checks,
        )


def _compared(
    setup: Setup, graph_class: str | None, where: str | Sequence[str] | None
) -> tuple[Graphs, Graphs]:
    """The training and the test graphs, of the class and with the values that are asked for."""
    train, test = setup.seen, setup.test
    wanted = {each.text: each.holds for each in parse_where(where, setup.columns.learnt)}
    if graph_class is not None:
        wanted[f"the class '{graph_class}'"] = lambda graphs: has_class(graphs, str(graph_class))
    for name, holds in wanted.items():
        train, test = train[holds(train)], test[holds(test)]
        if not len(test):
            raise GgenError(
                f"No test graph has {name}, so its samples could not be scored. "
                "Raise -o split.test, or use `ggen fit` and `ggen sample`."
            )
    return train, train if setup.test is setup.seen else test


def _store(samples: Graphs, path: Path, force: bool) -> None:
    """A repeated command finds its own samples there. Any others are the user's to give up."""
    if force or not path.exists():
        write(samples, path, force=True)
        return
    with TemporaryDirectory() as folder, quietly():
        write(samples, again := Path(folder, path.name))
        if not filecmp.cmp(again, path, shallow=False):
            raise GgenError(
                f"{path} holds other samples. Give --force to replace them, or write these "
                f"elsewhere with `ggen sample {path.parent}`."
            )


def _baseline_samples(
    setup: Setup, train: Graphs, sampling: Sampling
) -> Iterator[tuple[str, Graphs, Tally]]:
    """Under the model's sizes and requirements. Its class and `where` they get by learning from
    no other graphs.
    """
    if sampling.graph_class is None and not sampling.where:
        train = setup.training_part()
    if len(train) > _BASELINE_GRAPHS:
        rng = stream(setup.seed, "baselines")
        train = train.take(np.sort(rng.choice(len(train), _BASELINE_GRAPHS, replace=False)))
    alike = replace(
        sampling, temperature=1.0, graph_class=None, where=None, extend=None, device="cpu"
    )
    options = {"data.cut": "whole", "columns.learn": ",".join(f.name for f in setup.columns.schema)}
    has_no_domain = domain_of(train) is None  # Without their labels, graphs are no molecules.
    for spec in plugins().all(BaselineSpec):
        fits = setup.profile.facts >= set(spec.needs) and (has_no_domain or spec.learns)
        if not (spec.beside_runs and fits) or spec is setup.generator:
            continue
        try:
            with quietly():
                baseline = fit(train, model=spec.name, seed=setup.seed, options=options)
                baseline.record = msgspec.structs.replace(baseline.record, required=setup.required)
                samples, tally = baseline.sampler(alike, setup.seed).gathered()
        except GgenError as error:
            warn(f"The baseline '{spec.name}' is left out. {error.with_flags}")
            continue
        except Exception as error:
            # The user's function may read labels, which a baseline's graphs lack.
            if not names_and_functions(sampling.require)[1]:
                raise
            warn(f"The baseline '{spec.name}' is left out: --require raised {error!r} on it.")
            continue
        if tally.unchecked:
            note(f"The baseline '{spec.name}' seldom meets the requirements, so it goes without.")
        yield spec.name, samples, tally
