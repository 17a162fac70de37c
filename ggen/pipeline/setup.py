"""Everything that is settled before training, so that a mistake is refused before long work."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from ggen import facts
from ggen.data import read_splits, resolved_options
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.graphs import Graphs, Labels
from ggen.graphs.structure import describe_cycle, is_acyclic, measure_facts
from ggen.notes import counted, note, warn
from ggen.options import by_stage, parse_options
from ggen.pipeline.splitting import SplitOptions, make_split
from ggen.plan import Wishes
from ggen.seeds import stream
from ggen.specs import DatasetSpec, ModelSpec, OrdererSpec, TrainingOptions
from ggen.specs.generation import GeneratorSpec
from ggen.store.record import Data, Split

STAGES = ("data", "split", "orderer", "codec", "model", "training")
_LABEL_FIELDS = {
    facts.NODE_LABELS: "node_labels",
    facts.EDGE_LABELS: "edge_labels",
    facts.CLASSES: "classes",
}


@dataclass(frozen=True)
class Recipe:
    """What the user asks of training. Whatever is None is chosen to suit the rest."""

    data: Any = None
    model: str | None = None
    orderer: str | None = None
    codec: str | None = None
    steps: int | None = None
    minutes: float | None = None
    batch_size: int | None = None
    device: str | None = None
    options: Mapping[str, Any] | None = None
    seed: int = 0
    directed: bool | None = None
    format: str | None = None
    encoding: str | None = None


class Setup:
    def __init__(self, recipe: Recipe, hold_out_test: bool) -> None:
        self.seed = int(recipe.seed)
        self.options = by_stage(recipe.options or {}, STAGES)
        wishes = Wishes.named(recipe.model, recipe.orderer, recipe.codec)
        split_options = parse_options(SplitOptions(), self.options["split"], "split")
        source = recipe.data
        if source is None:
            source = wishes.default_data()
            note(f"No data was given, so the built-in set '{source.name}' is used.")
        reading: dict[str, Any] = {"format": recipe.format, "options": self.options["data"]}
        given = read_splits(
            source,
            **reading,
            directed=recipe.directed,
            encoding=recipe.encoding,
            seed=self.seed,
            assume_directed=wishes.need_direction,
        )
        self.graphs = given.merged()
        # The test graphs that the data brings come last, and have no say in the plan.
        learnable = self.graphs[: len(self.graphs) - (len(given.test) if given.test else 0)]
        _refuse_empty_graphs(learnable)
        self.plans = wishes.plans(measure_facts(learnable), partial(_evidence, learnable))
        self.generator = self.plans[0].generator
        self.training = self._training_options(recipe, float(given.train.sizes.mean()))
        self._check_options()
        learns = isinstance(self.generator, ModelSpec)
        self.split: Split = make_split(
            given, self.graphs, split_options, hold_out_test, learns, stream(self.seed, "split")
        )
        self.brings_validation = bool(given.val)
        self.data = Data(
            source=_name_of(source),
            sha256=_digest(self.graphs),
            graphs=len(self.graphs),
            options={**resolved_options(source, **reading), "directed": self.graphs.directed},
        )
        asked = [plan.flags() for plan in self.plans], self.training, self.options
        identity = (self.data.sha256, self.seed, self.split, *asked)
        text = msgspec.json.encode(identity, enc_hook=str, order="deterministic")
        self.identity = sha256(text).hexdigest()

    def learnable_part(self, graphs: Graphs, generator: GeneratorSpec[Any] | None = None) -> Graphs:
        """Without names, and without the labels that the generator does not learn."""
        learns = (generator or self.generator).learns
        ignored: dict[str, Any] = {
            name: None for f, name in _LABEL_FIELDS.items() if f not in learns
        }
        return replace(graphs, names=None, **ignored)

    def seen_graphs(self) -> Graphs:
        """The graphs against which novelty and the floor are measured."""
        unseen = self.brings_validation and not self.training.reuse_validation
        return self.graphs.take(sorted(self.split.train + ([] if unseen else self.split.val)))

    def announce(self) -> None:
        split = self.split
        kind = "directed" if self.graphs.directed else "undirected"
        note(
            f"Data: {counted(len(self.graphs), f'{kind} graph')}; {len(split.train):,} for "
            f"training, {len(split.val):,} for validation, {len(split.test):,} for testing."
        )
        if split.test:
            note(f"Test graphs with a training twin: {split.test_twins:,} of {len(split.test):,}.")
        ignored = [
            facts.meaning(fact)
            for fact, name in _LABEL_FIELDS.items()
            if getattr(self.graphs, name) is not None and fact not in self.generator.learns
        ]
        if ignored:
            warn(f"'{self.generator.name}' ignores {', '.join(ignored)}: samples have none.")

    def _training_options(self, recipe: Recipe, mean_nodes: float) -> TrainingOptions:
        flags = {
            name: getattr(recipe, name) for name in ("steps", "minutes", "batch_size", "device")
        }
        values = self.options.pop("training") | {k: v for k, v in flags.items() if v is not None}
        defaults = getattr(self.generator, "training", TrainingOptions())
        options = parse_options(defaults, values, "training")
        if options.batch_nodes and not {"batch_size", "batch-size"} & set(values):
            # An even number shares better between two cores.
            graphs = 2 * max(1, round(options.batch_nodes / mean_nodes / 2))
            return msgspec.structs.replace(options, batch_size=min(options.batch_size, graphs))
        return options

    def _check_options(self) -> None:
        """Keep the plans whose orderer has the options that were given."""
        best = self.plans[0]
        for stage, spec in (("model", best.generator), ("codec", best.codec)):
            if spec:
                parse_options(spec.options(), self.options[stage], stage)
        if best.orderer:
            fields = {key.replace("-", "_") for key in self.options["orderer"]}
            self.plans = [
                plan
                for plan in self.plans
                if plan.orderer and fields <= set(plan.orderer.options.__struct_fields__)
            ] or [best]
            chosen = self.plans[0].orderer or best.orderer
            parse_options(chosen.options(), self.options["orderer"], "orderer")
        elif self.options["orderer"] or self.options["codec"]:
            raise GgenError(f"The baseline '{best.generator.name}' has no orderer or codec to set.")


def profile_of(graphs: Graphs, orderer: OrdererSpec[Any] | None = None) -> Profile:
    """The vocabularies hold the labels in use, so that none comes from the test graphs."""
    vocabularies = {name: _used(getattr(graphs, name)) for name in _LABEL_FIELDS.values()}
    known = measure_facts(graphs).union(orderer.gives if orderer else ())
    return Profile(known, int(graphs.sizes.min()), int(graphs.sizes.max()), **vocabularies)


def _name_of(source: object) -> str:
    if isinstance(source, DatasetSpec):
        return source.name
    return str(source) if isinstance(source, str | PathLike) else "Python objects"


def _used(labels: Labels | None) -> tuple[str, ...]:
    if labels is None:
        return ()
    return tuple(sorted(labels.vocabulary[code] for code in np.unique(labels.codes)))


def _refuse_empty_graphs(graphs: Graphs) -> None:
    if not len(graphs):
        raise GgenError("The data set is empty: there are no graphs to learn from.")
    if not graphs.sizes.all():
        number = graphs.sizes.argmin() + 1
        raise GgenError(
            f"Graph {number} has no nodes, so nothing can be learnt from it. Remove it."
        )


def _evidence(graphs: Graphs, fact: str) -> str:
    if fact == facts.ACYCLIC and graphs.directed and not is_acyclic(graphs).all():
        return f", but {describe_cycle(graphs)}"
    if fact in (facts.ACYCLIC, facts.DIRECTED) and not graphs.directed:
        return ", but these are undirected (--directed reads an edge list as directed)"
    return ""


def _digest(graphs: Graphs) -> str:
    digest = sha256(bytes([graphs.directed]))
    for array in (graphs.node_ptr, graphs.indptr, graphs.indices):
        digest.update(array.astype("<i8").tobytes())
    for name in _LABEL_FIELDS.values():
        if (labels := getattr(graphs, name)) is not None:
            digest.update(msgspec.json.encode([name, _used(labels)]))
            digest.update(labels.codes_in(_used(labels)).astype("<i8").tobytes())
    return digest.hexdigest()
