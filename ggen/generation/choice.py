"""The generator for a user who names none: the first that says it suits the graphs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ggen._support.seeds import stream
from ggen.graphs import Graphs
from ggen.plan import Wishes
from ggen.registry import plugins
from ggen.specs import GeneratorSpec

_OF_ANY_GENERATOR = {"minutes", "device"}


def choose_generator(
    wishes: Wishes,
    options: Mapping[str, Mapping[str, Any]],
    graphs: Graphs,
    known: frozenset[str],
    seed: int,
) -> tuple[Wishes, str]:
    """The wishes with the generator filled in, if one suits, and what to tell the user."""
    if wishes != Wishes() or options["orderer"] or options["codec"]:
        return wishes, ""
    usual = wishes.fitting(known)[:1]
    if usual and not plugins().entry(usual[0].generator).is_built_in:
        # Whoever installs a model with a higher priority has made their choice.
        return wishes, ""
    asked = {key.replace("-", "_") for key in options["model"]}
    for spec in plugins().all(GeneratorSpec):
        able = known >= set(spec.needs) and asked <= set(spec.options.__struct_fields__)
        if not (spec.suits and able and spec.kind == "model"):
            continue
        if found := spec.suits(graphs, stream(seed, f"suits {spec.name}")):
            steps_in_vain = spec.training is None and options["training"].keys() - _OF_ANY_GENERATOR
            if steps_in_vain and not found.decisive:
                too = f" --model {spec.name} would suit too, since {found.reason}."
                return wishes, "".join(f"Model: '{plan.generator.name}'.{too}" for plan in usual)
            other = "".join(
                f" For the general model, give --model {plan.generator.name}."
                for plan in usual
                if plan.generator is not spec
            )
            chosen = f"Model: '{spec.name}', since {found.reason}.{other}"
            return replace(wishes, generator=spec), chosen
    return wishes, "".join(
        f"Model: '{plan.generator.name}', the general one, since no special one suits these graphs."
        for plan in usual
    )
