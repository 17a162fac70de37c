"""Turns what the user asks of sampling into a request, and conditions for the samples."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ggen import facts
from ggen._support.notes import warn
from ggen._support.text import quoted
from ggen.arrays import Bools
from ggen.data import load
from ggen.data.domains import spelt
from ggen.errors import GgenError, unknown
from ggen.facts import Profile
from ggen.generation.arguments import NETWORK_COUNT, Sampling
from ggen.generation.rejection import Condition
from ggen.graphs import MISSING, Graphs
from ggen.graphs.algorithms.structure import describe_cycle, is_acyclic, parts_pass
from ggen.options import Options
from ggen.protocols import Request, Requirement
from ggen.registry import plugins
from ggen.specs import CheckSpec, GeneratorSpec
from ggen.specs.shortcuts import networkx_check

MAX_NODES = 10_000_000
_NEARBY = 1.25
"""Free draws are not tried for sizes beyond this factor of the training graphs'."""
_LEEWAY = 0.1
"""Around a multiple of the mean size, since not every size need be possible."""
_CHECKED_AT_ONCE = 20_000


def automatic_checks(graphs: Graphs, profile: Profile) -> list[str]:
    """The checks that ask to be automatic, and that all of `graphs` pass."""
    names = []
    for spec in plugins().all(CheckSpec):
        if spec.automatic and profile.facts >= set(spec.needs):
            check, starts = spec.build(spec.options()), range(0, len(graphs), _CHECKED_AT_ONCE)
            if all(check(graphs[at : at + _CHECKED_AT_ONCE]).all() for at in starts):
                names.append(spec.name)
    return names


def learn_checks(graphs: Graphs, profile: Profile) -> dict[str, Any]:
    """What each check that learns finds in `graphs`, if anything."""
    able = (spec for spec in plugins().all(CheckSpec) if profile.facts >= set(spec.needs))
    found = {spec.name: spec.learn(graphs) for spec in able if spec.learn}
    return {name: learnt for name, learnt in found.items() if learnt is not None}


def interpret(
    sampling: Sampling,
    generator: GeneratorSpec[Any],
    profile: Profile,
    automatic: Sequence[str],
    learnt: Mapping[str, Any],
) -> tuple[Request, list[Condition]]:
    """The request for free draws, and the conditions on them, the cheapest to check first."""
    if sampling.count < 1:
        raise GgenError(f"The count must be 1 or more, not {sampling.count}.")
    if not 0 < sampling.temperature < math.inf:
        raise GgenError(f"The temperature must be above 0, not {sampling.temperature}.")
    if sampling.temperature != 1 and "temperature" not in generator.controls:
        raise GgenError(_lacks(generator, "temperature"))
    conditions, nodes, partial = [], _node_range(sampling.nodes, profile), None
    if sampling.graph_class is not None:
        conditions.append(_of_class(str(sampling.graph_class), generator, profile))
    if nodes:
        conditions.append(_of_size(nodes, generator, profile))
    if sampling.extend is not None:
        if "extend" not in generator.controls:
            raise GgenError(_lacks(generator, "extend"))
        partial = _partial_graphs(sampling.extend, profile, nodes)
    automatic = [*automatic, *learnt]
    words, functions = names_and_functions(sampling.require)
    required = list(_required(words, automatic, generator, profile, partial))
    beyond = nodes is not None and (nodes[1] > profile.max_nodes or nodes[0] < profile.min_nodes)
    conditions += _with_learnt(required, learnt, generator, profile if beyond else None)
    conditions += map(_accepted_by, functions)
    request = Request(
        sampling.count, temperature=sampling.temperature, extend=partial, device=sampling.device
    )
    return request, conditions


def count_for(profile: Profile, asked: int | None, usual: int) -> int:
    """The number of samples to make."""
    if asked is not None:
        return asked
    return NETWORK_COUNT if facts.SINGLE in profile.facts else usual


def read_for(profile: Profile, data: Any, **reading: Any) -> Graphs:
    """Like `ggen.read`, but a file that states no direction has that of the profile."""
    return load(data, assume_directed=profile.directed, **reading).tell().merged()


def has_class(graphs: Graphs, name: str) -> Bools:
    """Which graphs are of this class."""
    if graphs.classes is None:
        return np.zeros(len(graphs), np.bool_)
    return np.equal(graphs.classes.codes_in((name,)), 0)


def _lacks(generator: GeneratorSpec[Any], control: str) -> str:
    able = [spec.name for spec in plugins().all(GeneratorSpec) if control in spec.controls]
    flag = control.removeprefix("graph_")
    return f"'{generator.name}' has no --{flag}. These do: {', '.join(able)}."


def _of_class(name: str, generator: GeneratorSpec[Any], profile: Profile) -> Condition:
    if facts.CLASSES not in generator.learns:
        raise GgenError(_lacks(generator, "graph_class"))
    if not profile.classes:
        raise GgenError("The training graphs had no classes, so --class cannot be used.")
    if name not in profile.classes:
        raise unknown("class", name, profile.classes)
    return Condition(
        f"of the class '{name}'",
        lambda graphs: has_class(graphs, name),
        {"graph_class": name} if "graph_class" in generator.controls else {},
        exact="graph_class" in generator.exact,
        advice=_lacks(generator, "graph_class"),
    )


def _of_size(nodes: tuple[int, int], generator: GeneratorSpec[Any], profile: Profile) -> Condition:
    least, most = nodes
    steers, advice = "nodes" in generator.controls, _lacks(generator, "nodes")
    margin = _NEARBY if profile.min_nodes < profile.max_nodes else 1
    remote = least > margin * profile.max_nodes or margin * most < profile.min_nodes
    if remote and not steers:
        raise GgenError(f"That size is far from the training graphs', and {advice}")
    return Condition(
        f"of {least:,} nodes" if least == most else f"of {least:,} to {most:,} nodes",
        lambda graphs: (least <= graphs.sizes) & (graphs.sizes <= most),
        {"nodes": nodes} if steers else {},
        exact="nodes" in generator.exact,
        hopeless=remote,
        advice=advice,
    )


def _node_range(
    nodes: int | str | Sequence[int] | None, profile: Profile
) -> tuple[int, int] | None:
    if nodes is None:
        return None
    text = ":".join(map(str, nodes)) if isinstance(nodes, tuple | list) else str(nodes)
    least = most = 0
    if match := re.fullmatch(r"\s*(\d{1,12})\s*(?::\s*(\d{1,12})\s*)?", text):
        least, most = int(match[1]), int(match[2] or match[1])
    elif match := re.fullmatch(r"\s*(\d{1,9}(?:\.\d+)?)\s*[xX]\s*", text):
        # A run of the first format did not store its totals.
        middle = (profile.min_nodes + profile.max_nodes) / 2
        size = float(match[1]) * (profile.nodes / profile.graphs if profile.graphs else middle)
        leeway = 0 if facts.SINGLE in profile.facts else _LEEWAY
        least, most = round(size * (1 - leeway)), round(size * (1 + leeway))
    if 1 <= least <= most <= MAX_NODES:
        return least, most
    raise GgenError(
        f"--nodes takes N or MIN:MAX, from 1 to {MAX_NODES:,}, or a multiple such as 5x, and not "
        f"{quoted(text)}."
    )


def names_and_functions(require: object) -> tuple[list[str], list[Callable[[Any], object]]]:
    """The names and the functions that are required. With functions alone, `auto` holds."""
    is_many = isinstance(require, Iterable) and not isinstance(require, str)
    given = list(cast("Iterable[Any]", require)) if is_many else [require] * (require is not None)
    for other in (each for each in given if not (isinstance(each, str) or callable(each))):
        raise GgenError(f"--require takes names of checks and functions, not {quoted(other)}.")
    functions = list(filter(callable, given))
    words = (word.strip() for each in given if isinstance(each, str) for word in each.split(","))
    return list(filter(None, words)) or ["auto"] * bool(functions), functions


def _accepted_by(function: Callable[[Any], object]) -> Condition:
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "the function"

    def accepts(graph: Any) -> bool:
        answer = function(graph)
        # Such as the pair that networkx.check_planarity gives, which always counts as true.
        if isinstance(answer, tuple | Iterator):
            raise GgenError(f"In --require, {name} must give True or False, not {quoted(answer)}.")
        return bool(answer)

    return Condition(
        f"accepted by {name}",
        networkx_check(name, accepts).build(Options()),
        sees_columns=True,
        advice="A function is met only by drawing again: ask for less, or fit to graphs that pass.",
    )


def _required(
    words: Sequence[str],
    automatic: Sequence[str],
    generator: GeneratorSpec[Any],
    profile: Profile,
    partial: Graphs | None,
) -> Iterable[Condition]:
    """The automatic checks hold unless `none` is listed, but give way where they cannot be met."""
    named = [word for word in words if word not in ("auto", "none")]
    known = [spec.name for spec in plugins().all(CheckSpec)]
    if not words or "none" in words:
        automatic = ()
    for name in dict.fromkeys([*automatic, *named]):
        if name not in known:
            if name in named:
                raise unknown("property", name, ["auto", "none", *known])
            warn(f"The training graphs are all '{name}', but that check is no longer installed.")
            continue
        spec = plugins().find(CheckSpec, name)
        if name not in named and not profile.facts >= set(spec.needs):
            continue  # A baseline that is held to a model's checks may lack its labels.
        for fact in set(spec.needs) - profile.facts:
            raise GgenError(f"The property '{name}' needs {facts.meaning(fact)}.")
        check, connected = spec.build(spec.options()), facts.CONNECTED in spec.gives
        if partial and spec.hereditary and not (passed := parts_pass(partial, check)).all():
            if name not in named:
                continue
            raise GgenError(
                f"Graph {passed.argmin() + 1} to extend already rules out '{name}', "
                "and all of it would be kept. Change the graph or the requirement."
            )
        steers = "require" in generator.controls and (connected or spec.hereditary)
        requirement = Requirement(name, check, connected, spec.hereditary)
        yield Condition(
            name,
            check,
            {"require": (requirement,)} if steers else {},
            optional=name not in named,
            with_size=connected and not spec.hereditary,
        )


def _with_learnt(
    required: list[Condition],
    learnt: Mapping[str, Any],
    generator: GeneratorSpec[Any],
    beyond: Profile | None,
) -> Iterable[Condition]:
    """Checks that learn get what they found. `beyond` the training sizes, they are always run."""
    asked = {condition.name: condition for condition in required}
    for spec in (spec for spec in plugins().all(CheckSpec) if spec.build_learnt):
        condition = asked.pop(spec.name, None)
        if spec.name not in learnt or not spec.build_learnt:
            if condition:
                warn(f"This run has learnt no '{spec.name}' from its graphs, so all samples pass.")
        elif condition or beyond:
            check, caveat = spec.build_learnt(learnt[spec.name]), ""
            if beyond:
                caveat = (
                    f"'{generator.name}' does not keep them beyond the sizes that it was trained "
                    f"on, {beyond.min_nodes:,} to {beyond.max_nodes:,} nodes. "
                )
            name = f"true to the learnt {spec.name}"
            asked[name] = Condition(
                name,
                check,
                optional=condition is None or condition.optional,
                watched=condition is None,
                fault=check.fault,
                caveat=caveat,
            )
    return asked.values()


def _partial_graphs(source: Any, profile: Profile, nodes: tuple[int, int] | None) -> Graphs:
    is_text = isinstance(source, str) and not os.path.lexists(os.path.expanduser(source))  # noqa: PTH111
    graphs = (spelt(source, profile.facts) if is_text else None) or read_for(profile, source)
    if not len(graphs) or not graphs.sizes.all():
        raise GgenError("There is nothing to extend: a partial graph needs at least one node.")
    if graphs.edge_count and graphs.directed != profile.directed:
        kind = "directed" if profile.directed else "undirected"
        raise GgenError(f"The model makes {kind} graphs, and those to extend are not.")
    graphs = replace(graphs, directed=profile.directed)
    if profile.topological and not is_acyclic(graphs).all():
        raise GgenError(f"The model makes DAGs, but in those to extend {describe_cycle(graphs)}.")
    if nodes and graphs.sizes.max() > nodes[1]:
        raise GgenError(
            f"Graph {graphs.sizes.argmax() + 1} to extend has {graphs.sizes.max():,} nodes, "
            f"more than the {nodes[1]:,} that --nodes allows."
        )
    for name, noun in (("node_labels", "node label"), ("edge_labels", "edge label")):
        labels, vocabulary = getattr(graphs, name), getattr(profile, name)
        if labels is not None and not vocabulary:
            warn(f"The model has no {noun}s, so those of the graphs to extend are left out.")
        elif labels is not None:
            for label in set(labels.texts()) - {MISSING, *vocabulary}:
                raise unknown(noun, label, vocabulary)
    return graphs
