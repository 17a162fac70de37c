"""From outcomes to tables of mean and spread, to tidy rows, and to galleries."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import Any

from ggen._support.tables import Row, TextTable
from ggen._support.text import counted, figure
from ggen.evaluation import ENOUGH_GRAPHS
from ggen.report.gallery import Gallery
from ggen.study.design import NEW_COUNTS, TableColumn, TableDesign
from ggen.study.results import CellValue, Outcome, ScoredCell

_ROLES = ("generated", "reference")
FIELDS = (
    *("table", "data", "variant", "model", "orderer", "codec", "options", "seed", "status"),
    *("protocol", "metric", "value", "low", "high", "floor", "steps", "training_seconds"),
    *("samples", "rejected_share", "cell", "reason", "verdict"),
)


class ResultTable:
    def __init__(self, design: TableDesign, outcomes: Sequence[Outcome]) -> None:
        self.design, self.outcomes = design, outcomes
        self._finished = _finished(outcomes)
        self._metrics = {name: s for f in self._finished for name, s in f.scores.metrics.items()}
        self.columns = design.columns or list(map(TableColumn, self._metrics))
        self._rows: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
        for outcome in outcomes:
            combination = outcome.slot.combination
            if outcome.slot.status != "skipped":
                self._rows[combination.data][combination.variant].append(outcome)

    def table(self) -> TextTable:
        rows = []
        for data, variants in self._rows.items():
            for index, (variant, outcomes) in enumerate(variants.items()):
                rows.append(Row((data, *self._row(variant, outcomes)), opens_group=not index))
            finished = _finished([each for outcomes in variants.values() for each in outcomes])
            floors = [_summary(_floors(finished, column)) for column in self.columns]
            if any(floors):
                rows.append(Row((data, "floor", *floors, ""), is_floor=True))
        names = (column.name or column.value for column in self.columns)
        notes = list(dict.fromkeys(self._notes(any(row.is_floor for row in rows))))
        return TextTable(
            self.design.title, ("Data", "Model", *names, "Training (s)"), rows, 2, notes
        )

    def tidy_rows(self) -> Iterator[dict[str, Any]]:
        """One for each seed and figure. A combination without figures has one, with the reason."""
        further = [c for c in self.columns if c.below or c.value not in self._metrics]
        for slot, finished in self.outcomes:
            combination, settings = slot.combination, slot.combination.settings
            row = dict.fromkeys(FIELDS) | {
                "table": self.design.title,
                "data": combination.data,
                "variant": combination.variant,
                **{key: getattr(settings, key) for key in ("model", "orderer", "codec", "seed")},
                "options": " ".join(f"{key}={value}" for key, value in settings.options.items()),
                "status": "ok" if finished else slot.status,
                "reason": slot.reason,
            }
            if finished is None:
                yield row
                continue
            row |= _about(finished)
            for column in (*map(TableColumn, finished.scores.metrics), *further):
                if found := finished.read(column):
                    low, high = found.interval or (None, None)
                    name = column.value + f" below {column.below}" * bool(column.below)
                    figures = {"value": found.value, "low": low, "high": high}
                    yield row | figures | {"metric": name, "floor": found.floor}

    def galleries(self) -> Iterator[Gallery]:
        """Graphs and distributions are those of one seed, and curves those of all."""
        values = (column.value.partition(".") for column in self.columns)
        checks = dict.fromkeys(name for kind, _, name in values if kind in NEW_COUNTS)
        for data, variants in self._rows.items() if self.design.figures else ():
            done = {name: seeds for name in variants if (seeds := _finished(variants[name]))}
            if not done:
                continue
            first = next(iter(done.values()))[0]
            gallery = Gallery(f"{data}, seed {first.record.seed}")
            gallery.graphs["training graphs"] = first.training_graphs()
            for variant, seeds in done.items():
                gallery.records[variant] = [each.record for each in seeds]
                for each in (each for each in seeds if each.record.seed == first.record.seed):
                    gallery.graphs[f"samples of {variant}"] = each.samples()
                    gallery.generated[variant] = each.scores.generated
                    gallery.real |= each.scores.real
                for check in checks:
                    best = max(seeds, key=lambda each: len(each.new_samples(check)[1]))
                    if len(distinct := best.new_samples(check)[1]):
                        title = f"{variant}: {check}, not in training (seed {best.record.seed})"
                        gallery.graphs[title] = distinct
            yield gallery

    def _row(self, variant: str, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
        finished = _finished(outcomes)
        if not finished:
            return (variant, *["failed"] * (len(self.columns) + 1))
        if len(finished) < len(outcomes):
            variant += f" ({len(outcomes) - len(finished)} of {len(outcomes)} seeds failed)"
        texts = []
        for column in self.columns:
            by_seed = [found for each in finished if (found := each.read(column))]
            some = f" ({counted(len(by_seed), 'seed')})" * (0 < len(by_seed) < len(finished))
            texts.append((_summary(by_seed) or "–") + some)
        seconds = fmean(each.record.progress.seconds for each in finished)
        return (variant, *texts, f"{seconds:,.1f}")

    def _verdicts(self) -> Iterator[str]:
        for data, variants in self._rows.items():
            verdicts = []
            for variant, outcomes in variants.items():
                seeds = Counter(filter(None, (each.scores.verdict for each in _finished(outcomes))))
                split = (f"{level} in {counted(count, 'seed')}" for level, count in seeds.items())
                if seeds:
                    verdicts.append(f"{variant}: {', '.join(split if len(seeds) > 1 else seeds)}")
            if verdicts:
                yield f"Verdicts on {data} ({'; '.join(verdicts)})."

    def _notes(self, has_floor: bool) -> Iterator[str]:
        if self.design.caption:
            yield self.design.caption
        seeds = sorted({each.record.seed for each in self._finished})
        if len(seeds) > 1:
            yield f"Mean ± standard deviation over {len(seeds)} seeds."
        elif seeds:
            yield "One seed, so there is no spread."
        shown = [column.value for column in self.columns if column.value in self._metrics]
        if distances := [name for name in shown if self._metrics[name].measure == "mmd2"]:
            protocols = ", ".join(dict.fromkeys(each.scores.protocol for each in self._finished))
            yield f"MMD² (protocol {protocols}; lower is better): {', '.join(distances)}."
            if any(self._metrics[name].settings.get("estimator") == "unbiased" for name in shown):
                yield "An unbiased estimate can fall below zero."
        if has_floor:
            yield "The floor is what real graphs score."
        if not shown:
            return
        yield from self._verdicts()
        counts = {role: [each.scores.graphs[role] for each in self._finished] for role in _ROLES}
        generated, reference = (_span(counts[role]) for role in _ROLES)
        few = min(min(each) for each in counts.values()) < ENOUGH_GRAPHS
        caveat = ", too few to judge small differences" * few
        yield f"Each cell compares {generated} samples with {reference} test graphs{caveat}."
        if rejected := max(each.scores.rejected_share for each in self._finished):
            yield f"Samples are filtered: up to {rejected:.1%} of a cell's draws were rejected."
        for each in self._finished:
            yield from (f"Left out {name}: {why}." for name, why in each.scores.left_out.items())
            # The sizes of the sets are given above, once.
            yield from (text for text in each.scores.warnings if not text.startswith("Too few"))


def _finished(outcomes: Sequence[Outcome]) -> list[ScoredCell]:
    return [outcome.finished for outcome in outcomes if outcome.finished]


def _about(finished: ScoredCell) -> dict[str, Any]:
    return {kind: stage.name for kind, stage in finished.record.stages.items()} | {
        "protocol": finished.scores.protocol,
        "steps": finished.record.steps,
        "training_seconds": round(finished.record.progress.seconds, 3),
        "samples": finished.scores.graphs["generated"],
        "rejected_share": finished.scores.rejected_share,
        "cell": finished.cell.key,
        "verdict": finished.scores.verdict or None,
    }


def _floors(finished: Sequence[ScoredCell], column: TableColumn) -> list[CellValue]:
    """One for each seed: the rows of a data set share their split."""
    floors: dict[int, CellValue] = {}
    for each in finished:
        if (found := each.read(column)) and found.floor is not None:
            floors.setdefault(each.record.seed, CellValue(found.floor, found.measure))
    return list(floors.values())


def _summary(by_seed: Sequence[CellValue]) -> str:
    if not by_seed:
        return ""
    values, measure = [found.value for found in by_seed], by_seed[0].measure
    spread = f" ± {figure(stdev(values), measure)}" if len(values) > 1 else ""
    return figure(fmean(values), measure) + spread


def _span(values: Sequence[int]) -> str:
    return " to ".join(f"{value:,}" for value in sorted({min(values), max(values)}))
