"""The generator: folds the training graphs, and unfolds their outlines with new counts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ggen import GgenError
from ggen.arrays import Floats, Ints, NamedArrays
from ggen.facts import LABEL_FIELDS, Profile
from ggen.graphs import Graphs, Labels
from ggen.protocols import Request
from ggen.support import counted, note, warn
from ggen.training import TrainingJob
from ggen.weights import OnceForTheSame
from ggen_plugins.regular.counts import Counts
from ggen_plugins.regular.laws import learn_laws
from ggen_plugins.regular.layouts import Layout, as_weights, from_weights, layouts_of, some_of
from ggen_plugins.regular.unfolding import unfold

_MOST_GRAPHS, _MOST_NODES = 500, 500_000
_BOLDNESS = (1, 1, 2, 4, 8, 16, 32)
"""A size that is hard to meet is sought ever further from the examples."""
_FEWEST_TRIES, _MOST_TRIES = 64, 4096


class DrawnCounts(NamedTuple):
    """Counts for samples of one layout."""

    counts: Counts
    examples: Ints
    means: Floats


class Family:
    def __init__(self, layouts: list[Layout]) -> None:
        self.counts = [Counts(laws) for laws in learn_laws(layouts)]
        self._layout, self._example, self._nodes, self._class = np.array(
            [
                (number, index, example.nodes, example.graph_class)
                for number, layout in enumerate(layouts)
                for index, example in enumerate(layout.examples)
            ]
        ).T

    def sample(self, request: Request, profile: Profile, rng: Generator) -> Graphs:
        models = np.arange(len(self._layout))
        if request.graph_class is not None:
            models = models[self._class == profile.classes.index(request.graph_class)]
            if not len(models):
                raise GgenError(f"No graph that was learnt has the class '{request.graph_class}'.")
        if request.nodes:
            drawn = self._of_size(models, request.count, *request.nodes, rng)
        else:
            drawn = list(self._free(models, request.count, rng))
        # A rare size is found a few times, and those finds are used in turn.
        total = sum(len(each.examples) for each in drawn)
        chosen, parts = np.resize(rng.permutation(total), request.count), []
        for counts, examples, means in drawn:
            own = chosen[(chosen >= 0) & (chosen < len(examples))]
            chosen = chosen - len(examples)
            if len(own):
                likenesses = [counts.layout.examples[index] for index in examples[own]]
                copies = counts.spread(examples[own], means[own], rng)
                parts.append(unfold(counts.layout, likenesses, copies, profile, rng))
        graphs = Graphs.concatenate(parts)
        return graphs.take(rng.permutation(len(graphs))) if len(parts) > 1 else graphs

    def _free(self, models: Ints, count: int, rng: Generator) -> Iterator[DrawnCounts]:
        for counts, examples, _ in self._by_layout(rng.choice(models, count)):
            means = counts.means(examples, counts.mixed(examples, rng))
            broken = counts.sizes(means) == 0
            means[broken] = counts.means(examples, counts.near(examples, rng, 0))[broken]
            yield DrawnCounts(counts, examples, means)

    def _of_size(
        self, models: Ints, count: int, least: int, most: int, rng: Generator
    ) -> list[DrawnCounts]:
        found: list[DrawnCounts] = []
        missed = [self._nodes[models].astype(np.float64)]
        tries = max(count, _FEWEST_TRIES)
        for boldness in (*_BOLDNESS, 0):
            targets = np.exp(rng.uniform(np.log(least), np.log(most), tries)).round()
            distance = np.abs(np.log(targets[:, None] / self._nodes[models]))
            luck = rng.gumbel(size=distance.shape) * max(boldness, 0.1) / 4
            for counts, examples, own in self._by_layout(models[(luck - distance).argmax(axis=1)]):
                wishes = counts.near(examples, rng, boldness)
                pair = counts.around(examples, wishes, targets[own], rng) if boldness else [wishes]
                taken = np.zeros(len(examples), np.bool_)
                for wished in reversed(pair):
                    means = counts.means(examples, wished)
                    sizes = counts.sizes(means)
                    fits = (least <= sizes) & (sizes <= most) & ~taken
                    found.append(DrawnCounts(counts, examples[fits], means[fits]))
                    missed.append(sizes)
                    taken |= fits
            total = sum(len(each.examples) for each in found)
            if total >= count or (total and tries >= _MOST_TRIES):
                break
            tries = max(count, min(8 * tries, _MOST_TRIES))
        if not total:
            raise _no_such_size(np.concatenate(missed), least, most)
        return _joined(found)

    def _by_layout(self, models: Ints) -> Iterator[tuple[Counts, Ints, Ints]]:
        """Each layout with the examples among `models`, and their places there."""
        for number in np.unique(self._layout[models]).tolist():
            own = np.flatnonzero(self._layout[models] == number)
            yield self.counts[number], self._example[models[own]], own


def _joined(found: list[DrawnCounts]) -> list[DrawnCounts]:
    return [
        DrawnCounts(
            counts,
            np.concatenate([each.examples for each in found if each.counts is counts]),
            np.concatenate([each.means for each in found if each.counts is counts]),
        )
        for counts in dict.fromkeys(each.counts for each in found)
    ]


def _no_such_size(sizes: Floats, least: int, most: int) -> GgenError:
    below, above = sizes[(sizes > 0) & (sizes < least)], sizes[sizes > most]
    nearest = [f"{pick(side):,.0f}" for pick, side in ((max, below), (min, above)) if len(side)]
    asked = counted(least, "node") if least == most else f"{least:,} to {most:,} nodes"
    are = "sizes are" if len(nearest) > 1 else "size is"
    return GgenError(
        f"No graph of this family has {asked}. The nearest {are} {' and '.join(nearest)}."
    )


class Parts:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._family = OnceForTheSame(lambda weights: Family(from_weights(weights)))

    def fit(self, job: TrainingJob) -> NamedArrays:
        graphs = some_of(job.graphs, _MOST_GRAPHS, _MOST_NODES, job.stream("fit"))
        if len(graphs) < len(job.graphs):
            note(f"'parts' learns from {len(graphs):,} of the graphs, chosen at random.")
        layouts = layouts_of(coded(graphs, self._profile))
        family = Family(layouts)
        varied = [each for each in family.counts if each.free.any()]
        free = max((int(each.free.sum()) for each in varied), default=0)
        note(
            f"The graphs fold into {counted(len(layouts), 'outline')}, with up to "
            f"{counted(free, 'count')} that can vary."
        )
        alone = sum(len(each.layout.examples) for each in family.counts if each.laws.variety == 1)
        if 2 * alone > len(graphs):
            warn(
                f"{alone:,} of the {len(graphs):,} graphs share their outline with no other "
                "shape, so most samples will be copies of them, or nearly so."
            )
        return as_weights(layouts)

    def sample(self, weights: NamedArrays, request: Request, rng: Generator) -> Graphs:
        return self._family(weights).sample(request, self._profile, rng)


def coded(graphs: Graphs, profile: Profile) -> Graphs:
    """With labels numbered as in the profile."""
    labels: dict[str, Any] = {
        name: Labels(own.codes_in(getattr(profile, name)), getattr(profile, name))
        for name in LABEL_FIELDS.values()
        if (own := getattr(graphs, name))
    }
    return replace(graphs, **labels)
