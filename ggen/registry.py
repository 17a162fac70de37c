"""Finds the installed plugins and looks their specs up by name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import Distribution, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from sys import modules
from typing import Any, TypeVar

import pluggy

from ggen import hookspecs
from ggen._support.notes import note
from ggen.errors import GgenError, unknown
from ggen.specs import Spec

SpecT = TypeVar("SpecT", bound=Spec[Any])
HOOKS = tuple(name for name in vars(hookspecs) if name.startswith("ggen_"))


@dataclass(frozen=True)
class Entry:
    """A spec, with the distribution or file that provides it."""

    spec: Spec[Any]
    provider: str
    module: str

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.provider)


@dataclass(frozen=True)
class Broken:
    """A plugin that failed to load."""

    name: str
    provider: str
    error: str


class Registry:
    """Plugins are loaded one at a time, so that a broken one disables no other."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.broken: list[Broken] = []
        self.files: list[Path] = []
        self._told: set[str] = set()

    def discover(self) -> None:
        for point in entry_points(group="ggen"):
            provider = _name_and_version(point.dist) if point.dist else point.value
            self._load(point.name, provider, point.load)

    def add(self, plugin: object, provider: str) -> None:
        """Register a module or an object with hook implementations: all of its specs, or none."""
        module = getattr(plugin, "__name__", type(plugin).__module__)
        self.entries += [Entry(spec, provider, module) for spec in _specs_of(plugin)]

    def add_file(self, path: Path | str) -> None:
        """Register a Python file that the user named, so its failure is an error."""
        path = Path(path).resolve()
        if path in self.files:
            return
        if failure := self._load(path.stem, str(path), partial(_import_file, path)):
            self.broken.remove(failure)
            raise GgenError(f"The plugin file {path} failed to load: {failure.error}")
        self.files.append(path)

    def in_force(self, kind: type[Spec[Any]] | tuple[type[Spec[Any]], ...]) -> list[Entry]:
        """Without the built-in plugins whose name another has taken: no release may break that."""
        entries = [entry for entry in self.entries if isinstance(entry.spec, kind)]
        taken = {entry.spec.name for entry in entries if not entry.is_built_in}
        return [each for each in entries if not (each.spec.name in taken and each.is_built_in)]

    def tell_replacement(self, spec: Spec[Any], what: str) -> None:
        """Say once that `spec` is used for something that a built-in plugin claims too."""
        provider = self.entry(spec).provider
        message = f"The {spec.kind} '{spec.name}' from {provider} replaces the built-in {what}."
        if message not in self._told:
            self._told.add(message)
            note(message)

    def all(self, kind: type[SpecT]) -> list[SpecT]:
        """The specs of one kind that can be used, the highest priority first."""
        return [spec for spec in self.declared(kind) if not spec.lacking]

    def declared(self, kind: type[SpecT]) -> list[SpecT]:
        """Those too that lack an optional dependency."""
        specs = [entry.spec for entry in self.in_force(kind) if isinstance(entry.spec, kind)]
        return sorted(specs, key=lambda spec: -spec.priority)

    def find(self, kind: type[SpecT] | tuple[type[SpecT], ...], name: str) -> SpecT:
        kinds = kind if isinstance(kind, tuple) else (kind,)
        known = [entry.spec for entry in self.in_force(kinds) if isinstance(entry.spec, kinds)]
        matches = [spec for spec in known if spec.name == name]
        if not matches:
            error = unknown(kinds[0].kind, name, (spec.name for spec in known))
            failures = (f" The plugin '{b.name}' failed to load: {b.error}" for b in self.broken)
            raise GgenError(str(error) + "".join(failures))
        if len(matches) > 1:
            providers = " and ".join(self.entry(spec).provider for spec in matches)
            raise GgenError(
                f"The {kinds[0].kind} '{name}' is provided by both {providers}. "
                "Rename or uninstall one of them."
            )
        if matches[0].lacking:
            raise GgenError(f"The {matches[0].kind} '{name}' {matches[0].lacking}")
        if sum(e.spec.name == name and isinstance(e.spec, kinds) for e in self.entries) > 1:
            self.tell_replacement(matches[0], "one")
        return matches[0]

    def entry(self, spec: Spec[Any]) -> Entry:
        return next(entry for entry in self.entries if entry.spec is spec)

    def _load(self, name: str, provider: str, load: Callable[[], object]) -> Broken | None:
        try:
            self.add(load(), provider)
        except (Exception, SystemExit) as error:
            self.broken.append(Broken(name, provider, f"{type(error).__name__}: {error}"))
            return self.broken[-1]
        return None


def is_built_in(provider: str) -> bool:
    """Whether the provider is ggen's own distribution."""
    return provider.startswith("ggen-toolkit ")


@cache
def plugins() -> Registry:
    """The registry of this process, filled on first use."""
    registry = Registry()
    registry.discover()
    return registry


@cache
def _name_and_version(distribution: Distribution) -> str:
    """Each use of `metadata` parses the file again, with the whole README in it."""
    return "{Name} {Version}".format_map(distribution.metadata)


def _specs_of(plugin: object) -> Iterator[Spec[Any]]:
    manager = pluggy.PluginManager("ggen")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    for hook in HOOKS:
        for specs in getattr(manager.hook, hook)():
            for spec in specs:
                if not isinstance(spec, Spec):
                    raise TypeError(f"{hook} yielded {spec!r}, which is not a spec")
                yield spec


def _import_file(path: Path) -> object:
    spec = spec_from_file_location(f"ggen_plugin_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a .py file")
    modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
