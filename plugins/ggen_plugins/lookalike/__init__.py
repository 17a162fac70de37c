"""One network in, a look-alike out."""

from collections.abc import Iterator

from ggen import GeneratorSpec, Options, Suitability, facts, hookimpl
from ggen.facts import Profile
from ggen.lazy import imported
from ggen.protocols import GraphGenerator


def _build(_: Options, profile: Profile) -> GraphGenerator:
    generator: GraphGenerator = imported(__name__, "generator.Lookalike")(profile)
    return generator


@hookimpl
def ggen_models() -> Iterator[GeneratorSpec[Options]]:
    yield GeneratorSpec(
        name="lookalike",
        summary="Networks like one real one, in degrees, triangles, communities and distances.",
        build=_build,
        needs=(facts.SINGLE,),
        priority=10,
        suits=lambda *_: Suitability("the data is one network, which it is made to imitate"),
        learns=tuple(facts.LABEL_FIELDS),
        controls=("nodes",),
        exact=("nodes",),
    )
