"""From a plan to stages with settled options, and from those to a generator.

A sequence model becomes one here, joined with its orderer and its codec.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from ggen._support.machine import cores
from ggen._support.seeds import stream
from ggen.arrays import Floats, Ints, NamedArrays, offsets, ranges
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.generation.setup import Setup
from ggen.graphs import Graphs
from ggen.options import parse_options
from ggen.plan import Plan
from ggen.protocols import GraphGenerator, Orderer, Request
from ggen.registry import SpecT
from ggen.specs import CodecSpec, GeneratorSpec, ModelSpec, OrdererSpec
from ggen.store.record import Stage
from ggen.training import Orderings, TrainingJob
from ggen.training.examples import sequences_of

_SCORED_NODES = 8192


def settle(setup: Setup, plan: Plan) -> tuple[dict[str, Stage], Profile]:
    """The stages by kind, as the run stores them, and the profile that they see."""
    stages, profile = {}, setup.profile
    if (orderer := plan.orderer) and (codec := plan.codec):
        profile = profile.after(orderer.gives)
        options = parse_options(orderer.options(), setup.options["orderer"], "orderer")
        stages["orderer"] = Stage.of(orderer, options)
        orderings = Orderings(setup.learnt, profile, orderer.build(options), orderer.name)
        options = setup.stage_options["codec"]
        if codec.settle:
            options = codec.settle(options, orderings, stream(setup.seed, "codec"))
        stages["codec"] = Stage.of(codec, options)
    spec, options = plan.generator, setup.stage_options["model"]
    stages["model"] = Stage.of(spec, spec.settle(options, profile) if spec.settle else options)
    return stages, profile


def generator_of(stages: Mapping[str, Stage], profile: Profile) -> GraphGenerator:
    """Built from the stages as a run stores them."""
    spec, options = _found(GeneratorSpec, stages["model"])
    if not spec.sequential:
        return spec.generator(options, profile)
    if not {"orderer", "codec"} <= stages.keys():
        raise GgenError(f"run.json is damaged: it gives '{spec.name}' no orderer or no codec.")
    return SequenceGenerator(cast("ModelSpec[Any]", spec), options, stages, profile)


def _found(kind: type[SpecT], stage: Stage) -> tuple[SpecT, Any]:
    spec = stage.spec(kind)
    return spec, parse_options(spec.options(), stage.options, kind.kind)


class SequenceGenerator:
    """An orderer, a codec and a model of its sequences, as one generator."""

    def __init__(
        self, spec: ModelSpec[Any], options: Any, stages: Mapping[str, Stage], profile: Profile
    ) -> None:
        codec, codec_options = _found(CodecSpec, stages["codec"])
        self.codec = codec.build(codec_options, profile)
        self.model = spec.build(options, profile, self.codec)
        self._orderer_stage, self._profile = stages["orderer"], profile

    def fit(self, job: TrainingJob) -> NamedArrays:
        rng = job.stream("orders")
        examples = sequences_of(self._orderings(job.graphs), self.codec, rng)
        if not examples.fits.all():
            # The codec's refusal says why.
            examples.batch(np.flatnonzero(~examples.fits), rng)
        return self.model.fit(replace(job, examples=examples))

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        if request.extend is None:
            return self.codec.decode(self.model.sample(weights, request, rng))
        orderings = self._orderings(request.extend)
        order = orderings.order(request.extend, rng)
        ordered = replace(request, extend=orderings.apply(request.extend, order))
        samples = self.codec.decode(self.model.sample(weights, ordered, rng))
        return _as_given(samples, request.extend, order)

    def nll(self, weights: NamedArrays, graphs: Graphs, draws: int, rng: Generator) -> Floats:
        """The mean loss over `draws` orders; infinite for a graph that the codec cannot hold."""
        examples = sequences_of(self._orderings(graphs), self.codec, rng)
        chosen = np.flatnonzero(examples.fits).repeat(draws)
        # However large the graphs, a batch has enough of them for all cores.
        shares = graphs.sizes[chosen].clip(max=_SCORED_NODES // cores())
        batch_of = offsets(shares)[:-1] // _SCORED_NODES
        batches = np.split(chosen, np.flatnonzero(np.diff(batch_of)) + 1) if len(chosen) else []
        losses = [self.model.nll(weights, examples.batch(batch, rng)) for batch in batches]
        bounds = np.full(len(graphs), np.inf)
        bounds[examples.fits] = np.concatenate([[], *losses]).reshape(-1, draws).mean(axis=1)
        return bounds

    def _orderings(self, graphs: Graphs) -> Orderings:
        return Orderings(graphs, self._profile, self._orderer, self._orderer_stage.name)

    @cached_property
    def _orderer(self) -> Orderer:
        """Built only when needed, so that plain sampling works without the orderer's plugin."""
        spec, options = _found(OrdererSpec, self._orderer_stage)
        return spec.build(options)


def _as_given(samples: Graphs, partial: Graphs, order: Ints) -> Graphs:
    """The samples begin with `partial` in `order`. Give those nodes their numbers and names."""
    leading = ranges(samples.node_ptr[:-1], partial.sizes)
    renumbering = np.arange(samples.node_count)
    renumbering[leading[order]] = leading
    samples = samples.reordered(renumbering)
    if partial.names is None:
        return samples
    names: list[str] = []
    for given, size in zip(
        np.split(partial.names, partial.node_ptr[1:-1]), samples.sizes, strict=True
    ):
        taken = set(given)
        unused = (name for number in count(1) if (name := f"new-{number}") not in taken)
        names += [*given, *islice(unused, size - len(given))]
    return replace(samples, names=np.array(names, dtype=object))
