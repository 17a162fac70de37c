"""Brings what earlier versions stored up to date: the record's format, and each stage's revision.

It happens in memory. A stored run is never rewritten by opening it.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ggen.arrays import NamedArrays
from ggen.errors import GgenError
from ggen.facts import Profile
from ggen.specs import CodecSpec, ColumnModelSpec, GeneratorSpec, OrdererSpec
from ggen.specs.generation import StageSpec, Stored
from ggen.store.record import (
    FORMAT_VERSION,
    TEST,
    TRAIN,
    VALIDATION,
    RunRecord,
    Stage,
    joined_weights,
    parted_weights,
)

STAGE_KINDS: dict[str, type[StageSpec[Any]]] = {
    "orderer": OrdererSpec,
    "codec": CodecSpec,
    "model": GeneratorSpec,
}


def _from_format_1(record: dict[str, Any]) -> None:
    for kind in STAGE_KINDS:
        if record[kind]:
            record[kind]["revision"] = 1
    record["required"] = ["connected"] if "connected" in record["profile"]["facts"] else []
    # It hashed things that have since changed, so `--resume` goes by the stored settings.
    record["identity"] = ""
    split, parts = record["split"], np.full(record["data"]["graphs"], TRAIN, np.uint8)
    parts[split["val"]], parts[split["test"]] = VALIDATION, TEST
    split["parts"] = zlib.compress(parts.tobytes())
    progress = record["progress"]
    progress["interrupted"] = not progress["finished"]
    first, last = progress["cooldown"] or (None, None)
    state = {key: progress[key] for key in ("gain_step", "gain_loss")}
    state |= {"cooldown_first": first, "cooldown_last": last}
    progress["schedule"] = {key: value for key, value in state.items() if value is not None}


_UPGRADES: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_format_1}
"""Each turns the record of its format into that of the next."""


def decode_record(text: bytes, path: Path) -> RunRecord:
    """From any earlier format. `path` is for messages."""
    try:
        record = msgspec.json.decode(text)
        found = record["format_version"]
        if found > FORMAT_VERSION:
            raise GgenError(
                f"{path} has the newer format {found}, and this ggen reads up to "
                f"{FORMAT_VERSION}. Upgrade ggen."
            )
        for version in range(found, FORMAT_VERSION):
            _UPGRADES[version](record)
        decoded = msgspec.convert(record | {"format_version": FORMAT_VERSION}, RunRecord)
        decoded.split.array()
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, zlib.error) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise GgenError(f"{path} is damaged: {cause}. Restore it, or train again.") from None
    return decoded


def with_current_stages(record: RunRecord, weights: NamedArrays) -> tuple[RunRecord, NamedArrays]:
    """A stage whose plugin is missing is left as it is, for whoever needs it to say so."""
    weights, of_columns = parted_weights(weights)
    for kind, stage in record.stages.items():
        stage, weights = _current(STAGE_KINDS[kind], kind, stage, weights, record.profile)
        record = replace(record, **{kind: stage})
    if columns := record.columns:
        stage, of_columns = _current(
            ColumnModelSpec, "model of columns", columns.model, of_columns, record.profile
        )
        record = replace(record, columns=replace(columns, model=stage))
    return record, joined_weights(weights, of_columns)


def _current(
    specs: type[StageSpec[Any]], kind: str, stage: Stage, weights: NamedArrays, profile: Profile
) -> tuple[Stage, NamedArrays]:
    if not stage.is_installed(specs) or (spec := stage.spec(specs)).revision == stage.revision:
        return stage, weights
    if stage.revision > spec.revision or not spec.migrate:
        raise GgenError(
            f"This run has revision {stage.revision} of the {kind} '{stage.name}', which the "
            f"installed revision {spec.revision} cannot read. Install {stage.provider}, or "
            "train again."
        )
    options, weights = spec.migrate(Stored(stage.revision, dict(stage.options), weights, profile))
    return replace(stage, revision=spec.revision, options=options), weights
