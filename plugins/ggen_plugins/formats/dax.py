"""DAX, the XML in which Pegasus and the simulators of cloud workflows hold their workflows."""

from collections.abc import Iterator

from ggen.data import Direction, Draft, Source
from ggen_plugins.formats.markup import Elements
from ggen_plugins.formats.texts import identified

_JOBS = ("job", "dag", "dax")


def read(source: Source) -> Iterator[Draft]:
    return _Dax(source).parse()


class _Dax(Elements):
    root = "adag"
    _child = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.open_tags:
            self.add_graph(Direction.DIRECTED, identified(attributes.get("name")))
        elif tag in _JOBS:
            data = {
                "node_label" if k == "name" else k: v for k, v in attributes.items() if k != "id"
            }
            self.add_node(attributes, data)
        elif tag == "child":
            self._child = self.required(tag, attributes, "ref")
        elif tag == "parent":
            self.builder.edge(self.required(tag, attributes, "ref"), self._child, {}, self.line)
        else:
            self.source.lose("the files, arguments and profiles of jobs")

    def end(self, tag: str, text: str) -> None:
        if tag == "child":
            self._child = ""
