"""All that is settled before training, so that a mistake is refused before long work.

The data is read, then split, and only then planned for: no test graph has a say in the plan.
"""

from collections.abc import Mapping
from copy import copy
from functools import cached_property, partial
from hashlib import sha256
from os import PathLike
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ggen import facts
from ggen._support.notes import note, warn
from ggen._support.seeds import stream
from ggen._support.text import counted
from ggen.arrays import Ints
from ggen.data import read_splits, resolved_options
from ggen.data.domains import facts_of, has_twin
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.generation.arguments import Recipe
from ggen.generation.choice import choose_generator
from ggen.generation.columns import ColumnPlan
from ggen.generation.requests import automatic_checks, learn_checks
from ggen.generation.settings import sizes_text
from ggen.generation.splits import SplitOptions, draw_parts
from ggen.graphs import Graphs, Labels
from ggen.graphs.algorithms.structure import describe_cycle, is_acyclic
from ggen.graphs.splits import part_of
from ggen.options import Options, by_stage, parse_options
from ggen.plan import Plan, Wishes
from ggen.specs import DatasetSpec, TrainingOptions
from ggen.store.record import TEST, TRAIN, VALIDATION, Data, RunRecord, Split
from ggen.training import Examples, TrainingJob

STAGES = ("data", "split", "orderer", "codec", "model", "columns", "training")
_TRAINING_FLAGS = ("steps", "minutes", "batch_size", "device")


class Setup:
    """`seen` are the training and validation graphs, and `learnt` what the generator is given.

    Of fewer than `fewest_to_split` graphs none is held out, and `test` is `seen` itself.
    """

    def __init__(self, recipe: Recipe, hold_out_test: bool, fewest_to_split: int = 2) -> None:
        self.seed = int(recipe.seed)
        self.options = by_stage(recipe.options or {}, STAGES)
        flags = {name: getattr(recipe, name) for name in _TRAINING_FLAGS}
        self.options["training"] |= {k: v for k, v in flags.items() if v is not None}
        self._split_options = parse_options(SplitOptions(), self.options["split"], "split")
        wishes = Wishes.named(recipe.model, recipe.orderer, recipe.codec)
        fewest = 2 if "test" in self.options["split"] else fewest_to_split
        graphs = self._read_and_split(recipe, wishes, hold_out_test, fewest)

        known = facts_of(self.seen)
        wishes, self._choice = choose_generator(wishes, self.options, self.seen, known, self.seed)
        plans = wishes.plans(known, partial(_evidence, graphs))
        self.plans = _taking(plans, self.options["orderer"])
        self.generator = self.plans[0].generator
        trains = self.generator.training is not None
        if not (trains or self._brought_validation):
            self._parts[self._parts == VALIDATION] = TRAIN
        taught = self.seen if trains else self.training_part()
        self.columns = ColumnPlan(taught, self.options["columns"], self.seed)
        self.learnt = self.learnable_part(taught).with_columns()
        self.profile = replace(profile_of(self.learnt), columns=self.seen.schema)
        self.stage_options, self.training = self._parse_options()

        asked = [plan.flags() for plan in self.plans], self.training, self.options
        identity = (
            self.data.sha256,
            self.seed,
            self.columns.digest(),
            self._parts.tobytes(),
            *asked,
        )
        text = msgspec.json.encode(identity, enc_hook=str, order="deterministic")
        self.identity = sha256(text).hexdigest()

    @cached_property
    def split(self) -> Split:
        options = msgspec.to_builtins(self._split_options)
        twins = int(has_twin(self.test, self.seen).sum()) if (self._parts == TEST).any() else 0
        return Split.of(self._parts, options, twins)

    @cached_property
    def required(self) -> list[str]:
        return automatic_checks(self.learnt, self.profile)

    @cached_property
    def learnt_checks(self) -> dict[str, Any]:
        return learn_checks(self.learnt, self.profile)

    @property
    def ignored_labels(self) -> list[str]:
        """The fields of `Graphs` that the generator does not learn."""
        learns = self.generator.learns
        return [name for fact, name in facts.LABEL_FIELDS.items() if fact not in learns]

    def learnable_part(self, graphs: Graphs) -> Graphs:
        """Without names, and without the labels and columns that are not learnt."""
        return graphs.without("names", *self.ignored_labels).with_columns(self.columns.schema)

    def training_part(self) -> Graphs:
        """For a generator that does not validate: without the data's own validation graphs."""
        return self.seen[: -self._brought_validation] if self._brought_validation else self.seen

    def with_steps(self, steps: int) -> "Setup":
        """The same, with the options that suit this budget."""
        other = copy(self)
        training = self.options["training"] | {"steps": steps, "minutes": None}
        other.options = self.options | {"training": training}
        other.stage_options, other.training = other._parse_options()
        return other

    def job(self, options: TrainingOptions, **fields: Any) -> TrainingJob:
        """What the generator gets to train on."""
        train, validation = self._learnt_parts()
        return TrainingJob(Examples(self.learnt), train, validation, options, self.seed, **fields)

    def mean_sizes(self) -> tuple[float, float] | None:
        """The nodes plus edges of a training graph and of a validation graph, if there is one."""
        (train, validation), sizes = (
            self._learnt_parts(),
            self.learnt.sizes + self.learnt.edge_counts,
        )
        if not len(validation):
            return None
        return float(sizes[train].mean()), float(sizes[validation].mean())

    def _learnt_parts(self) -> tuple[Ints, Ints]:
        parts = self._parts[self._parts != TEST][: len(self.learnt)]
        return np.flatnonzero(parts == TRAIN), np.flatnonzero(parts == VALIDATION)

    def describes(self, record: RunRecord) -> bool:
        """Whether the record is of this very run. One without an identity goes by its settings."""
        if record.identity:
            return record.identity == self.identity
        stored = {kind: stage.options for kind, stage in record.stages.items()}
        stored["training"] = record.training
        now = {**self.stage_options, "training": self.training}
        asked = [(kind, key.replace("-", "_")) for kind in now for key in self.options[kind]]
        asked += [("training", "steps"), ("training", "minutes")]
        names = [stage.name for stage in record.stages.values()]
        return (
            (record.data.sha256, record.seed) == (self.data.sha256, self.seed)
            and np.array_equal(record.split.array(), self._parts)
            and any(names == [spec.name for spec in plan.stages()] for plan in self.plans)
            and all(
                stored[kind].get(key) == getattr(now[kind], key)
                for kind, key in asked
                if stored[kind]
            )
        )

    def announce(self) -> None:
        """Tell the user what was chosen."""
        train, validation, test = np.bincount(self._parts, minlength=3)
        kind = "directed" if self.seen.directed else "undirected"
        uses = {"training": train, "validation": validation, "testing": test}
        split = ", ".join(f"{count:,} for {use}" for use, count in uses.items() if count)
        note(
            f"Data: {counted(len(self._parts), f'{kind} graph')} of {sizes_text(self.profile)}"
            + (f"; {split}." if validation or test else ".")
        )
        if len(self._parts) == 1 and (self.seen.edge_data or self.seen.edge_labels):
            note("If a column tells several graphs apart, name it with -o data.graph=COLUMN.")
        if self.test is self.seen and len(self.seen) > 1:
            note("That is too few for a test set, so the training graphs are compared with.")
        if twins := self.split.test_twins:
            note(f"Test graphs that equal a training graph: {twins:,} of {test:,}.")
        note(self._choice or f"{self.generator.kind.capitalize()}: '{self.generator.name}'.")
        ignored = [
            facts.meaning(fact)
            for fact, name in facts.LABEL_FIELDS.items()
            if getattr(self.seen, name) is not None and fact not in self.generator.learns
        ]
        if ignored:
            warn(f"'{self.generator.name}' ignores {', '.join(ignored)}: samples have none.")
        self.columns.announce()

    def _read_and_split(
        self, recipe: Recipe, wishes: Wishes, hold_out_test: bool, fewest: int
    ) -> Graphs:
        """Gives all graphs, of which only the parts are kept, to spare memory."""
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
            held_out=self._split_options.test * hold_out_test,
            takes_one=not wishes.are_for_sets,
        )
        graphs = given.merged()
        _refuse_empty_graphs(graphs.sizes[: len(graphs) - len(given.test or ())])
        options = {**resolved_options(source, **reading), "directed": graphs.directed}
        self.data = Data(_name_of(source), digest_of(graphs), len(graphs), options)
        rng = stream(self.seed, "split")
        is_own_test = hold_out_test and len(graphs) < fewest and not given.test
        held = hold_out_test and not is_own_test
        self._parts = draw_parts(given, graphs, self._split_options, held, rng)
        self.seen = part_of(graphs, self._parts != TEST)
        self.test = self.seen if is_own_test else part_of(graphs, self._parts == TEST)
        self._brought_validation = len(given.val or ())
        return graphs

    def _parse_options(self) -> tuple[dict[str, Options], TrainingOptions]:
        """Those of each stage under the best plan, and those of training."""
        best, given = self.plans[0], self.options
        if not best.orderer and (given["orderer"] or given["codec"]):
            spec = self.generator
            raise GgenError(f"The {spec.kind} '{spec.name}' has no orderer or codec to set.")
        specs = {"model": best.generator, "codec": best.codec, "orderer": best.orderer}
        parsed = {
            stage: parse_options(spec.options(), given[stage], stage)
            for stage, spec in specs.items()
            if spec
        }
        defaults = self.generator.training or TrainingOptions()
        training = parse_options(defaults, given["training"], "training")
        if self.generator.scale:
            model, training = self.generator.scale(parsed["model"], training, self.profile)
            parsed["model"] = parse_options(model, given["model"], "model")
            training = parse_options(training, given["training"], "training")
        return parsed, training


def profile_of(graphs: Graphs) -> Profile:
    """The vocabularies hold the labels in use, so that none comes from the test graphs."""
    vocabularies: dict[str, Any] = {
        name: _used(getattr(graphs, name)) for name in facts.LABEL_FIELDS.values()
    }
    least, most = int(graphs.sizes.min()), int(graphs.sizes.max())
    return Profile(
        facts_of(graphs),
        least,
        most,
        **vocabularies,
        graphs=len(graphs),
        nodes=graphs.node_count,
        edges=graphs.edge_count,
    )


def digest_of(graphs: Graphs) -> str:
    """A hash of the structure and the labels."""
    digest = sha256(bytes([graphs.directed]))

    def add(array: Ints) -> None:
        for part in np.array_split(array, 1 + (len(array) >> 20)):
            digest.update(part.astype("<i8").data)

    for array in (graphs.node_ptr, graphs.indptr, graphs.indices):
        add(array)
    for name in facts.LABEL_FIELDS.values():
        if (labels := getattr(graphs, name)) is not None:
            digest.update(msgspec.json.encode([name, used := _used(labels)]))
            add(labels.codes_in(used))
    return digest.hexdigest()


def _used(labels: Labels | None) -> tuple[str, ...]:
    if labels is None:
        return ()
    used = np.zeros(len(labels.vocabulary), np.bool_)
    used[labels.codes] = True
    return tuple(sorted(labels.vocabulary[code] for code in np.flatnonzero(used)))


def _taking(plans: list[Plan], orderer_options: Mapping[str, Any]) -> list[Plan]:
    """The plans whose orderer has these options, or else the best, which will name its own."""
    fields = {key.replace("-", "_") for key in orderer_options}
    able = [p for p in plans if p.orderer and fields <= set(p.orderer.options.__struct_fields__)]
    return able or plans[:1]


def _name_of(source: object) -> str:
    if isinstance(source, DatasetSpec):
        return source.name
    return str(source) if isinstance(source, str | PathLike) else "Python objects"


def _refuse_empty_graphs(sizes: Ints) -> None:
    if not len(sizes):
        raise GgenError("The data set is empty: there are no graphs to learn from.")
    if not sizes.all():
        number = sizes.argmin() + 1
        raise GgenError(
            f"Graph {number} has no nodes, so nothing can be learnt from it. Remove it."
        )


def _evidence(graphs: Graphs, fact: str) -> str:
    if fact == facts.ACYCLIC and graphs.directed and not is_acyclic(graphs).all():
        return f", but {describe_cycle(graphs)}"
    if fact in (facts.ACYCLIC, facts.DIRECTED) and not graphs.directed:
        return ", but these are undirected (--directed reads an edge list as directed)"
    return ""
