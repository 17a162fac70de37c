"""Which metrics an evaluation computes, and with which options."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from msgspec.structs import fields

from ggen import facts
from ggen.data.domains import has_fact
from ggen.errors import GgenError
from ggen.graphs import Graphs
from ggen.options import Options, by_stage, parse_options
from ggen.registry import plugins
from ggen.specs import CheckSpec, MetricOptions, MetricSpec, ProtocolSpec
from ggen.specs.metrics import METRIC_KINDS, TRAINING_GRAPHS, AnyMetric, Distance


def metric_names() -> tuple[str, ...]:
    """Every name that `--metric` takes. Each is also a stage for `-o`."""
    return tuple(spec.name for kind in METRIC_KINDS for spec in plugins().all(kind))


def find_check(name: str) -> CheckSpec[Any]:
    """Or a refusal that suggests the name which was meant."""
    return plugins().find(CheckSpec, name)


@dataclass(frozen=True, eq=False)
class Metric:
    """A spec with its options settled."""

    spec: AnyMetric
    options: Options
    comparison: MetricOptions

    @cached_property
    def function(self) -> Any:
        return self.spec.build(self.options)

    @property
    def distance(self) -> Distance:
        assert isinstance(self.spec, MetricSpec)
        return self.comparison.distance or self.spec.distance

    @property
    def is_about_classes(self) -> bool:
        return facts.CLASSES in self.spec.needs

    @property
    def own_options(self) -> dict[str, Any]:
        names = (field.name for field in fields(self.options))
        return {n: getattr(self.options, n) for n in names if n not in _COMPARISON_KEYS}


_COMPARISON_KEYS = frozenset(field.name for field in fields(MetricOptions))


class Selection:
    """Every name and option is checked here, before any metric's code is imported."""

    def __init__(
        self,
        reference: Graphs,
        has_train: bool,
        protocol: str | None,
        metrics: Sequence[str] | str | None,
        options: Mapping[str, Any] | None,
        side_by_side: bool = False,
    ) -> None:
        """`side_by_side` lets a protocol of that kind be the default."""
        registry = plugins()
        self._has_fact = cache(partial(has_fact, reference))
        eligible = (s for s in registry.all(ProtocolSpec) if side_by_side or not s.side_by_side)
        fitting = (spec for spec in eligible if self.meets(spec.needs))
        self.protocol = next(fitting) if protocol is None else registry.find(ProtocolSpec, protocol)
        if not self.meets(self.protocol.needs):
            needs = " and ".join(map(facts.meaning, self.protocol.needs))
            raise GgenError(f"The protocol '{protocol}' needs {needs} as its reference.")
        self._options = by_stage(options or {}, metric_names())
        self._settled: dict[str, Metric] = {}
        texts = [metrics] if isinstance(metrics, str) else metrics or ()
        asked = [name.strip() for text in texts for name in text.split(",") if name.strip()]
        self.named = [name.removeprefix("+") for name in asked]
        given = {TRAINING_GRAPHS} if has_train else set()
        self.defaults = [
            row.metric
            for row in self.protocol.rows
            if not row.opt_in and self.meets({*row.when, *_find(row.metric).needs} - given)
        ]
        self.is_named_only = bool(asked) and not any(name.startswith("+") for name in asked)
        names = dict.fromkeys(self.named if self.is_named_only else self.defaults + self.named)
        self.metrics = [self[name] for name in names]
        for name, values in self._options.items():
            if values and name not in self:
                raise GgenError(
                    f"Options are given for '{name}', which is not computed. Add --metric +{name}."
                )

    def meets(self, needs: Iterable[str]) -> bool:
        """Whether these facts hold for the reference. None is measured before it is asked for."""
        return all(map(self._has_fact, needs))

    def __contains__(self, name: str) -> bool:
        return any(metric.spec.name == name for metric in self.metrics)

    def __getitem__(self, name: str) -> Metric:
        if name not in self._settled:
            self._settled[name] = self._settle(_find(name))
        return self._settled[name]

    @property
    def descriptors(self) -> list[Metric]:
        """Those that were chosen and, if those describe classes at most, the protocol's."""
        chosen = [metric for metric in self.metrics if isinstance(metric.spec, MetricSpec)]
        if not all(metric.is_about_classes for metric in chosen):
            return chosen
        usual = (self[name] for name in self.defaults if isinstance(_find(name), MetricSpec))
        return list(dict.fromkeys([*usual, *chosen]))

    @property
    def checks(self) -> list[str]:
        """The names of all that apply to graphs like the reference."""
        return [spec.name for spec in plugins().all(CheckSpec) if self.meets(spec.needs)]

    def _settle(self, spec: AnyMetric) -> Metric:
        if lacking := [need for need in spec.needs if not self._has_fact(need)]:
            raise GgenError(
                f"The metric '{spec.name}' needs {facts.meaning(lacking[0])}, which the reference "
                f"does not have. Leave it out{_REMEDIES.get(lacking[0], '')}."
            )
        rows = (row.options for row in self.protocol.rows if row.metric == spec.name)
        values = {**next(rows, {}), **self._options[spec.name]}
        if not isinstance(spec, MetricSpec):
            return Metric(spec, parse_options(spec.options(), values, spec.name), MetricOptions())
        values = {**self.protocol.comparison, **values}
        if issubclass(spec.options, MetricOptions):
            options = comparison = parse_options(spec.options(), values, spec.name)
        else:
            shared = {key: values.pop(key) for key in _COMPARISON_KEYS & values.keys()}
            comparison = parse_options(MetricOptions(), shared, spec.name)
            options = parse_options(spec.options(), values, spec.name)
        if comparison.distance == "emd" != spec.distance:
            raise GgenError(
                f"'{spec.name}' is not a histogram on a line, so it has no earth mover's distance. "
                f"Set {spec.name}.distance to tv, l1 or euclidean."
            )
        return Metric(spec, options, comparison)


_REMEDIES = {facts.DIRECTED: ", or give --directed if the edges have a direction"}


def _find(name: str) -> AnyMetric:
    return plugins().find(METRIC_KINDS, name)
