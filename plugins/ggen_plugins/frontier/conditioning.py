"""Meets a request without leaving the network's habits further than needed."""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from numpy.random import Generator

from ggen.arrays import Array, Bools, Ints, NamedArrays, offsets, owners, ranges
from ggen.facts import Profile
from ggen.graphs import Graphs
from ggen.graphs.algorithms import parts_pass
from ggen.protocols import Codec, Request
from ggen.support import counted, warn
from ggen_plugins.frontier.codec import EARLIER, LABEL, LINKS
from ggen_plugins.frontier.lanes import TASK
from ggen_plugins.frontier.sampler import Draws, Sampler

_MOST_BANS, _REDRAWS_FOR_ROLES = 64, 3
_FEWEST_ATTEMPTS, _MOST_ATTEMPTS = 8, 96
_ATTEMPTED_NODES = 6400
"""Large graphs get fewer attempts: they cost more, and a flaw at their end matters less."""
_NEVER = -1e12
_NODES_FOR_A_SUCCESS, _FAIR_SHARE = 800, 0.08
"""Attempts stop early where a success costs more nodes and a smaller share of them succeeds."""


def tasks_for(
    request: Request, prefixes: NamedArrays, profile: Profile, sizes: Ints, rng: Generator
) -> Array:
    """A range of sizes follows the training graphs' `sizes`, or is uniform where there are none."""
    tasks = np.zeros(request.count, TASK)
    tasks["graph_class"] = tasks["prefix"] = -1
    given = np.ones(request.count, np.int64)
    if request.extend is not None:
        tasks["prefix"], tasks["graph_class"] = np.arange(request.count), prefixes["classes"]
        given = prefixes["sizes"]
    if request.graph_class is not None:
        tasks["graph_class"] = profile.classes.index(request.graph_class)
    if request.nodes:
        least, most = np.maximum(given, request.nodes[0]), request.nodes[1]
        known = np.sort(sizes)
        first, last = np.searchsorted(known, least), np.searchsorted(known, most, side="right")
        usual = known.take(rng.integers(first, np.maximum(last, first + 1)), mode="clip")
        tasks["size"] = np.where(first < last, usual, rng.integers(least, most + 1))
    return tasks


def draw_likely(
    sampler: Sampler, tasks: Array, min_nodes: int, rng: Generator
) -> tuple[Draws, int, Bools]:
    """Accept a graph with the chance that the network would have kept to the limits unaided.

    That gives the network's distribution given the limits. If none of its attempts is accepted, one
    is chosen in proportion to that chance. Also gives the number of attempts, and those graphs.
    """

    def attempt(chosen: Ints) -> Draws:
        again = tasks[chosen]
        again["seed"] = rng.integers(1 << 62, size=len(chosen))
        drawn = sampler.run(again)
        # Else a barely trained network, whose larger graphs never end, would give single nodes.
        stunted = (drawn.tasks["nodes"] < min_nodes) & (drawn.tasks["size"] == 0)
        drawn.tasks["log_weight"][stunted] = _NEVER
        return drawn

    drawn = attempt(np.arange(len(tasks)))
    largest = sampler.vocabulary.largest
    sizes = np.where(tasks["size"], tasks["size"], largest)
    # No attempt is likely at a size beyond the training graphs, so one will do.
    allowed = np.where(sizes > largest, 1, np.minimum(_ATTEMPTED_NODES // sizes, _MOST_ATTEMPTS))
    least_share = min(sizes.mean() / _NODES_FOR_A_SUCCESS, _FAIR_SHARE)
    summed = drawn.tasks["log_weight"].copy()
    waiting = np.flatnonzero(rng.random(len(tasks)) >= np.exp(summed))
    attempts, successes = len(tasks), len(tasks) - len(waiting)
    forced = np.isin(np.arange(len(tasks)), waiting)
    for made in count(1):
        waiting = waiting[allowed[waiting] > made]
        # The 1 keeps a few unlucky attempts at a single graph from looking hopeless.
        hopeless = made >= _FEWEST_ATTEMPTS and 1 + successes < least_share * attempts
        if hopeless or not len(waiting):
            break
        rivals = attempt(waiting)
        weights = rivals.tasks["log_weight"]
        summed[waiting] = np.logaddexp(summed[waiting], weights)
        accepted = rng.random(len(waiting)) < np.exp(weights)
        better = np.flatnonzero(
            accepted | (rng.random(len(waiting)) < np.exp(weights - summed[waiting]))
        )
        drawn = drawn.replaced(waiting[better], rivals.take(better))
        attempts, successes = attempts + len(waiting), successes + int(accepted.sum())
        forced[waiting[accepted]] = False
        waiting = waiting[~accepted]
    return drawn, attempts, forced


def draw_true_to_roles(
    draw: Callable[[Array], tuple[Draws, int, Bools]], tasks: Array, codec: Codec, clusters: int
) -> tuple[Draws, int, Bools]:
    """As `draw`, but a graph is drawn again if a node did not become what it announced.

    No training graph has such a node, so the network's distribution only gains by it.
    """
    drawn, attempts, forced = draw(tasks)
    latest, places = drawn, np.arange(len(tasks))
    for _ in range(_REDRAWS_FOR_ROLES):
        true = codec.encode(codec.decode(latest.sequences(clusters)))["nodes"][:, LABEL]
        places = places[np.unique(owners(latest.tasks["nodes"])[true != latest.nodes[:, LABEL]])]
        if not len(places):
            break
        latest, more, forced[places] = draw(tasks[places])
        drawn, attempts = drawn.replaced(places, latest), attempts + more
    return drawn, attempts, forced


def enforce(
    drawn: Draws, sampler: Sampler, codec: Codec, checks: Sequence[Callable[[Graphs], Bools]]
) -> tuple[Draws, int, Bools]:
    """Make the graphs pass hereditary checks, such as planarity.

    Checking every link as it is made would be slow. Instead a graph that fails is searched for its
    first offending link, and drawn again from the same seed with that link banned. Also gives the
    number of graphs that were drawn again, and which ones were changed.
    """

    def pass_up_to(graphs: Draws, links: Ints) -> Bools:
        kept = ranges(0, graphs.tasks["links"]) < links.repeat(graphs.tasks["links"])
        decoded = codec.decode(_with_links(graphs, kept).sequences(sampler.vocabulary.clusters))
        passed: Bools = np.all([parts_pass(decoded, check) for check in checks], axis=0)
        return passed

    places, latest = np.arange(len(drawn.tasks)), drawn
    bans, sound = np.zeros((len(places), 0), np.int64), np.zeros(len(places), np.int64)
    finished: list[tuple[Ints, Draws]] = []
    redraws, repaired = 0, np.zeros(len(places), np.bool_)
    while True:
        passed = pass_up_to(latest, latest.tasks["links"])
        finished.append((places[passed], latest.take(np.flatnonzero(passed))))
        if passed.all():
            break
        places, bans, sound = places[~passed], bans[~passed], sound[~passed]
        repaired[places] = True
        latest = latest.take(np.flatnonzero(~passed))
        sound = _longest_passing(latest, sound, pass_up_to)
        if bans.shape[1] == _MOST_BANS:
            warn(
                f"{counted(len(places), 'sample')} kept breaking the requirement, so after "
                f"{_MOST_BANS} refused links they got only the links that join components."
            )
            finished.append((places, _thinned(latest, sound)))
            break
        offending = offsets(latest.tasks["links"])[:-1] + sound
        later = ranges(1, latest.tasks["nodes"])[owners(latest.nodes[:, LINKS])[offending]]
        bans = np.column_stack([bans, later << 32 | latest.links[offending, EARLIER] + 1])
        tasks = latest.tasks.copy()
        tasks["first_ban"] = np.arange(len(tasks)) * bans.shape[1]
        tasks["last_ban"] = tasks["first_ban"] + bans.shape[1]
        latest = sampler.with_bans(bans.ravel()).run(tasks)
        redraws += len(tasks)
    order = np.argsort(np.concatenate([places for places, _ in finished]))
    return Draws.concatenate([graphs for _, graphs in finished]).take(order), redraws, repaired


def _longest_passing(
    graphs: Draws, sound: Ints, pass_up_to: Callable[[Draws, Ints], Bools]
) -> Ints:
    """Binary search for all graphs at once. The first `sound` links pass, and all do not."""
    failing = graphs.tasks["links"]
    while (failing - sound > 1).any():
        middle = (sound + failing) // 2
        passed = pass_up_to(graphs, middle)
        sound, failing = np.where(passed, middle, sound), np.where(passed, failing, middle)
    return sound


def _thinned(graphs: Draws, sound: Ints) -> Draws:
    """Keep the first `sound` links, and of the others those that join two components."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import minimum_spanning_tree

    sizes, links = graphs.tasks["nodes"], graphs.tasks["links"]
    later = owners(graphs.nodes[:, LINKS])
    earlier = graphs.links[:, EARLIER] + offsets(sizes)[:-1].repeat(links)
    by_age = csr_matrix(
        (np.arange(1.0, len(later) + 1), (later, earlier)), shape=(sizes.sum(),) * 2
    )
    kept = ranges(0, links) < sound.repeat(links)
    kept[minimum_spanning_tree(by_age).data.astype(np.int64) - 1] = True
    return _with_links(graphs, kept)


def _with_links(graphs: Draws, kept: Bools) -> Draws:
    tasks, nodes = graphs.tasks.copy(), graphs.nodes.copy()
    nodes[:, LINKS] = np.bincount(owners(nodes[:, LINKS])[kept], minlength=len(nodes))
    tasks["links"] = np.bincount(owners(tasks["links"])[kept], minlength=len(tasks))
    return Draws(tasks, nodes, graphs.links[kept])
