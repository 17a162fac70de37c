"""A trained generator: samples graphs, scores them, and is saved and loaded."""

import secrets
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ggen._support.notes import note, warn
from ggen._support.seeds import stream
from ggen._support.tables import html, html_output, html_text
from ggen._support.text import counted, shortened
from ggen.arrays import Bools, Floats, NamedArrays, owners
from ggen.data import protect_inputs, write_batches
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.generation.arguments import Sampling, require_known
from ggen.generation.columns import Filler, with_given_values
from ggen.generation.rejection import Rejection
from ggen.generation.requests import count_for, interpret, read_for
from ggen.generation.settings import settings_table
from ggen.generation.stages import generator_of
from ggen.generation.tuning import Tuner
from ggen.generation.where import conditions_of, parse_where, with_exact_values
from ggen.graphs import Graphs
from ggen.graphs.algorithms.structure import is_acyclic
from ggen.protocols import Request
from ggen.specs import GeneratorSpec
from ggen.store.directory import RunDirectory
from ggen.store.record import RunRecord, joined_weights, parted_weights

_NOTABLE_COPIES = 0.1


class Trained:
    """A model that has learnt, as `fit` and `load` return it. A notebook shows its settings.

    Attributes:
        record: The content of run.json: the data, the split, the stages and the losses.
    """

    def __init__(
        self, record: RunRecord, weights: NamedArrays, directory: RunDirectory | None = None
    ) -> None:
        self.record, self._directory = record, directory
        self.weights, self._column_weights = parted_weights(weights)
        self.spec: GeneratorSpec[Any] = record.model.spec(GeneratorSpec)
        self.generator = generator_of(record.stages, record.profile)

    @property
    def stored_weights(self) -> NamedArrays:
        """All arrays that are stored: the generator's `weights`, and those for the columns."""
        return joined_weights(self.weights, self._column_weights)

    def __repr__(self) -> str:
        return f"<Trained {self.record.model.name} on {shortened(self.record.data.source, 60)}>"

    def _repr_html_(self) -> str:
        table = settings_table(self.record, f"Trained {self.record.model.name}")
        return html_output(f"<strong>{html_text(table.title)}</strong>", html(table))

    def sample(
        self, count: int | None = None, *, seed: int | None = None, **controls: Any
    ) -> Graphs:
        """Make new graphs.

        Args:
            count: How many. Default: 100, or 5 if the model learnt from one network.
            seed: Without one, each call gives other graphs.
            nodes: A size, the least and the most as a pair, or a multiple such as `"5x"`.
            require: Names of checks, functions of a networkx graph, or a list of both. What all
                training graphs are, such as connected, holds too unless `"none"` is listed.
            temperature: Below 1 is tamer, above 1 wilder.
            graph_class: The class to make.
            where: Conditions on graph columns, such as `"accuracy>=0.7"`.
            extend: Partial graphs, which the samples complete in turn.
            device: `cpu`, `cuda`, `cuda:N` or `mps`.

        Returns:
            The graphs, which iterate as networkx graphs.

        Example:
            >>> model = ggen.fit("grid-small", model="er")
            >>> samples = model.sample(3, nodes=12, require=lambda graph: graph.size() > 15)
            >>> [len(graph) for graph in samples]
            [12, 12, 12]
        """
        self.tell_of_copies()
        return self.sampler(self._sampling(count, controls), seed).gathered()[0]

    def sample_to(
        self,
        path: Path | str,
        count: int | None = None,
        *,
        format: str | None = None,
        lossy: bool = False,
        force: bool = False,
        seed: int | None = None,
        **controls: Any,
    ) -> None:
        """Like `sample`, but batch by batch into a file, so that memory does not grow.

        Args:
            path: The file to write. Its suffix tells the format.
            count: As for `sample`.
            format: The format's name, if the suffix does not tell it.
            lossy: Write even what the format cannot hold whole.
            force: Replace the file if it exists.
            seed: As for `sample`.
            **controls: As for `sample`.
        """
        own = self._directory.model_files if self._directory else ()
        protect_inputs([controls.get("extend"), *own], Path(path))
        self.tell_of_copies()
        sampling = self._sampling(count, controls)
        with closing(self.sampler(sampling, seed).batches()) as batches:
            write_batches(batches, path, format=format, lossy=lossy, force=force)
        note(f"Wrote {counted(sampling.count, 'graph')} to {path}.")

    def tell_of_copies(self) -> None:
        copies = self.record.copies
        if copies and copies.samples >= _NOTABLE_COPIES:
            tell = warn if copies.samples > copies.real + 2 * _NOTABLE_COPIES else note
            tell(
                f"About {copies.samples:.0%} of this model's raw samples are copies of training "
                f"graphs, where {copies.real:.0%} of the training graphs repeat another."
            )

    def _sampling(self, count: int | None, controls: dict[str, Any]) -> Sampling:
        require_known(controls, Sampling)
        return Sampling(count_for(self.record.profile, count, 100), **controls)

    def sampler(self, sampling: Sampling, seed: int | None) -> Rejection:
        profile = self.record.profile
        request, conditions = interpret(
            sampling, self.spec, profile, self.record.required, self.record.learnt
        )
        wheres = parse_where(sampling.where, self.record.columns)
        if seed is None:
            seed = fresh_seed()
            note(f"The seed is {seed}. Give --seed {seed} to get the same samples again.")
        tuner = Tuner(self.generator, self.weights, self.record, stream(seed, "sample"))
        if not self.record.columns:
            return Rejection(tuner.draw, request, conditions, profile.max_nodes)
        filler = Filler(self.record.columns, self._column_weights)
        # With a stream of their own, columns leave the structure that a seed gives as it is.
        fill = partial(filler.fill, rng=stream(seed, "sample columns"))

        def bare(request: Request) -> Graphs:
            graphs, given = tuner.draw(request), request.extend
            if given is None:
                return graphs
            return with_given_values(graphs, given.with_columns(filler.learnt.schema))

        if not wheres and not any(each.sees_columns for each in conditions):
            return Rejection(bare, request, conditions, profile.max_nodes, fill)
        training = self.spec.training if self.spec.tunable else None
        tune = partial(tuner.tune, training, tuple(conditions)) if training else None
        conditions += conditions_of(wheres, filler, tune)
        finish = partial(with_exact_values, wheres)
        return Rejection(
            lambda asked: fill(bare(asked)), request, conditions, profile.max_nodes, finish
        )

    def score(self, data: Any, *, orders: int = 16, seed: int = 0, **reading: Any) -> Floats:
        """For each graph, the mean over sampled orders of its sequence's negative log-likelihood.

        That is an upper bound, in nats, on the negative log-likelihood of the graph.

        Args:
            data: Anything that `read` takes.
            orders: How many orders of each graph's nodes to sample.
            seed: It decides these orders.
            **reading: `format`, `directed`, `encoding` and `options`, as for `read`.

        Returns:
            An array in which odd graphs score high, and impossible ones infinity.
        """
        nll = getattr(self.generator, "nll", None)
        if nll is None:
            spec = self.spec
            raise GgenError(f"The {spec.kind} '{spec.name}' has no likelihood. Fit another model.")
        if orders < 1:
            raise GgenError(f"The number of orders must be 1 or more, not {orders}.")
        graphs, possible = _possible(self.read(data, seed=seed, **reading), self.record.profile)
        bounds = np.full(len(graphs), np.inf)
        if possible.any():
            bounds[possible] = nll(self.weights, graphs[possible], orders, stream(seed, "score"))
        if impossible := int(np.isinf(bounds).sum()):
            warn(
                f"{counted(impossible, 'graph')} cannot come from this model (no nodes, a cycle, "
                "an unseen label, or too wide for the codec), so the score is infinite."
            )
        return bounds

    def read(self, data: Any, **reading: Any) -> Graphs:
        """Like `ggen.read`, but a file that states no direction has that of the model."""
        return read_for(self.record.profile, data, **reading)

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Store the model, for `load` and the command line.

        Args:
            path: The run directory to make.
            force: Replace what it holds.
        """
        protect_inputs([self.record.data.source], *RunDirectory(path).files)
        with RunDirectory(path).claimed(force) as directory:
            self.record = directory.save(self.record, self.stored_weights)


def load(path: Path | str) -> Trained:
    """Open a run directory. The plugins that it names must be installed.

    Args:
        path: The folder that `fit`, `run` or `Trained.save` wrote.

    Returns:
        The model.

    Example:
        >>> ggen.fit("grid-small", model="er").save("saved")
        >>> ggen.load("saved")
        <Trained er on grid-small>
    """
    directory = RunDirectory(path)
    trained = Trained(*directory.load(), directory)
    if not trained.record.progress.finished:
        warn(f"Training in {path} was interrupted. Repeat its command with --resume to finish it.")
    return trained


def fresh_seed() -> int:
    """Short enough to be typed again."""
    return secrets.randbelow(10**9)


def _possible(graphs: Graphs, profile: Profile) -> tuple[Graphs, Bools]:
    """The graphs with only such labels as the model has, and which of them it could make."""
    if len(graphs) and graphs.directed != profile.directed:
        kind = "directed" if profile.directed else "undirected"
        raise GgenError(f"The model makes {kind} graphs, and these are not. Try --{kind}.")
    possible = graphs.sizes > 0
    if profile.topological:
        possible &= is_acyclic(graphs)
    for name, counts in (("node_labels", graphs.sizes), ("edge_labels", graphs.entry_counts)):
        vocabulary, labels = getattr(profile, name), getattr(graphs, name)
        if not vocabulary:
            graphs = graphs.without(name)
        elif labels is not None:
            possible[owners(counts)[labels.codes_in(vocabulary) < 0]] = False
        elif counts.any():
            raise GgenError(
                f"The model was trained with {name.replace('_', ' ')}, and these graphs have none."
            )
    return graphs, possible
