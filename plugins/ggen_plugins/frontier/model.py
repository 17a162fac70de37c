"""`frontier` as ggen's core sees a model."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ggen import Stored
from ggen.arrays import Array, Floats, Ints, NamedArrays
from ggen.facts import Profile
from ggen.graphs import Graphs
from ggen.protocols import Request
from ggen.training import TrainingJob
from ggen.weights import OnceForTheSame, require_shapes
from ggen_plugins.frontier.batches import Rounds
from ggen_plugins.frontier.clusters import clusters_of, find_centres, of_like_size
from ggen_plugins.frontier.codec import PLANNED, Actions
from ggen_plugins.frontier.conditioning import draw_likely, draw_true_to_roles, enforce, tasks_for
from ggen_plugins.frontier.lanes import TASK, Limits
from ggen_plugins.frontier.network.weights import STEP_PACE, from_stored, weight_shapes
from ggen_plugins.frontier.options import ActionsOptions, FrontierOptions, FrontierTraining
from ggen_plugins.frontier.process.degrees import codes_for
from ggen_plugins.frontier.process.features import EXACT_COUNTS, table_sizes
from ggen_plugins.frontier.process.replay import Script
from ggen_plugins.frontier.process.state import Vocabulary
from ggen_plugins.frontier.sampler import Engine, Sampler, cpu_engine
from ggen_plugins.frontier.schedule import Convergence

_SIZES, _CLASSES, _DRIFTS = "training_sizes", "training_classes", "sizes_drift"
_CENTRES = "cluster_centres"
_PROBED_NODES, _FEWEST_PROBED = 16_000, 8


class Frontier:
    def __init__(self, options: FrontierOptions, profile: Profile, codec: Actions) -> None:
        self.options, self.profile, self.codec = options, profile, codec
        max_degree, clusters = codec.dimensions["max_degree"], options.clusters or 1
        self.vocabulary = Vocabulary(
            classes=(len(profile.classes) or 1) * clusters,
            directions=3 if profile.directed and not profile.topological else 1,
            edge_labels=len(profile.edge_labels) or 1,
            node_labels=codec.dimensions["node_codes"],
            degree_codes=codes_for(max_degree),
            topological=int(profile.topological),
            largest=profile.max_nodes,
            window=options.window or 0,
            repeats=int(options.repeats and max_degree > EXACT_COUNTS),
            density=codec.dimensions["links_per_million_pairs"] / 1e6,
            clusters=clusters,
        )
        self._cpu_engine = OnceForTheSame(
            lambda weights: cpu_engine(*from_stored(self._learnt(weights)))
        )
        self._torch_engines = cache(
            lambda device: OnceForTheSame(partial(self.torch_engine, device=device))
        )

    def fit(self, job: TrainingJob) -> NamedArrays:
        from ggen.training.device import one_torch_thread
        from ggen.training.loop import train
        from ggen_plugins.frontier.network.definition import Network

        rng = job.stream("degrees")
        some = job.examples.batch(rng.choice(job.train, job.options.batch_size), rng)
        planned = some["nodes"][:, PLANNED]
        assert isinstance(job.options, FrontierTraining)
        assert self.options.decisions, "the spec settles it"
        survey = self._survey(job)
        classes = survey.get(_CLASSES, np.zeros(len(job.graphs), np.int32))
        rounds = Rounds(
            job.examples, classes, self.vocabulary, self.options.decisions, job.options.batch_size
        )
        items = (job.graphs.node_count + job.graphs.edge_count) / len(job.graphs)
        with one_torch_thread():
            learnt = train(
                replace(job, examples=rounds),
                lambda: Network(self.options, self.vocabulary).expecting(planned),
                Convergence(job.options, items, job.trial),
            )
        weights = {**learnt, **survey}
        if self.vocabulary.window and not (job.trial or job.interrupted):
            weights[_DRIFTS] = np.array([self._sizes_drift(weights, job.stream("sizes"))])
        return weights

    def _survey(self, job: TrainingJob) -> NamedArrays:
        """What sampling needs to know of the training graphs."""
        graphs, clusters = job.graphs, self.vocabulary.clusters
        survey: dict[str, Array] = {_SIZES: graphs.sizes}
        if graphs.classes is not None:
            survey[_CLASSES] = graphs.classes.codes_in(self.profile.classes)
        if clusters > 1:
            survey[_CENTRES] = (
                job.start[_CENTRES]
                if job.start
                else find_centres(graphs, clusters, job.stream("clusters"))
            )
            first = clusters_of(graphs, survey[_CENTRES]) + clusters * survey.get(_CLASSES, 0)
            survey[_CLASSES] = first.astype(np.int32)
        return survey

    def _sizes_drift(self, weights: NamedArrays, rng: np.random.Generator) -> bool:
        """Whether free samples are clearly too large or too small.

        Over hundreds of nodes, a slight bias in the planned degrees adds up.
        """
        real = np.log(weights[_SIZES])
        count = min(64, int(_PROBED_NODES / weights[_SIZES].mean()))
        if count < _FEWEST_PROBED:
            return False
        drawn = np.log(self.sample(weights, Request(count), rng)["sizes"])
        error = np.sqrt(real.var() / len(real) + drawn.var() / count)
        return bool(abs(drawn.mean() - real.mean()) > max(0.15, 2.5 * error))

    def sample(
        self, weights: NamedArrays, request: Request, rng: np.random.Generator
    ) -> NamedArrays:
        assert self.options.max_nodes, "the spec settles it"
        prefixes, choices = self.codec.encode_partial(request.extend or Graphs.concatenate([]))
        connected = any(requirement.connected for requirement in request.require)
        temperature = float(request.temperature)
        limits = Limits(
            Script.of(prefixes), self.options.max_nodes, connected, temperature, choices=choices
        )
        sampler = self._sampler(weights, limits, request.device)
        profile, is_free = self.profile, not request.nodes
        checks = [each.check for each in request.require if each.hereditary]
        one_size = self.options.keep_size and profile.min_nodes == profile.max_nodes
        drifts = _DRIFTS in weights and weights[_DRIFTS][0]
        # Nodes that are refused their links wait for more, so a graph without a size never ends.
        if (
            is_free
            and (one_size or drifts or checks)
            and prefixes["sizes"].max(initial=0) < profile.max_nodes
        ):
            request = replace(request, nodes=(profile.min_nodes, profile.max_nodes))
        tasks = tasks_for(request, prefixes, profile, self._sizes(weights, request), rng)
        if self.vocabulary.clusters > 1:
            self._choose_clusters(weights, tasks, rng)
        draw = partial(draw_likely, sampler, min_nodes=profile.min_nodes // 2, rng=rng)
        # Among the many nodes of a large graph, some would break their roles in every attempt.
        is_small = not self.vocabulary.window and tasks["size"].max(initial=0) <= profile.max_nodes
        drawn, attempts, forced = (
            draw_true_to_roles(draw, tasks, self.codec, self.vocabulary.clusters)
            if self.options.keep_roles and self.codec.options.roles and is_small
            else draw(tasks)
        )
        repaired = forced & is_free
        if request.extend is not None:
            # Any partial graph is unlikely in itself, so only the size limit shows a forced end.
            repaired &= drawn.tasks["nodes"] >= self.options.max_nodes
        if checks:
            drawn, redraws, mended = enforce(drawn, sampler, self.codec, checks)
            attempts, repaired = attempts + redraws, repaired | mended
        request.report(attempts, repaired)
        return drawn.sequences(self.vocabulary.clusters)

    def _choose_clusters(
        self, weights: NamedArrays, tasks: Array, rng: np.random.Generator
    ) -> None:
        """Each task takes the cluster of a training graph of its class and about its size."""
        wanted, known = tasks["graph_class"].copy(), weights[_CLASSES]
        for graph_class in np.unique(wanted):
            own = wanted == graph_class
            peers = (known // self.vocabulary.clusters == graph_class) | (graph_class < 0)
            like = of_like_size(tasks["size"][own], weights[_SIZES][peers], rng)
            tasks["graph_class"][own] = known[peers][like]

    def nll(self, weights: NamedArrays, sequences: NamedArrays) -> Floats:
        """Under a graph's own cluster. Where its class is not known, all are summed over."""
        classes, clusters = sequences["classes"], self.vocabulary.clusters
        cluster: Ints | int = 0
        if clusters > 1:
            graphs = self.codec.decode({**sequences, "classes": classes.clip(min=0)})
            cluster = clusters_of(graphs, weights[_CENTRES]).astype(np.int32)
        tasks = np.zeros(len(classes), TASK)
        tasks["prefix"] = np.arange(len(tasks))

        def losses(known: Ints) -> Floats:
            script = Script.of({**sequences, "classes": known * clusters + cluster})
            sampler = self._sampler(weights, Limits(script, only_scoring=True), "cpu")
            log_chances: Floats = sampler.run(tasks).tasks["log_weight"]
            return -log_chances

        if classes.min() >= 0:
            return losses(classes)
        each = np.array(
            [losses(np.full_like(classes, c)) for c in range(len(self.profile.classes))]
        )
        return np.where(
            classes < 0, -np.logaddexp.reduce(-each), each[classes, np.arange(len(classes))]
        )

    def _sizes(self, weights: NamedArrays, request: Request) -> Ints:
        """Those of the training graphs, of the class that is asked for if the run knows it."""
        if request.graph_class is None or _CLASSES not in weights:
            return weights[_SIZES]
        classes = weights[_CLASSES] // self.vocabulary.clusters
        own = classes == self.profile.classes.index(request.graph_class)
        sizes: Ints = weights[_SIZES][own]
        return sizes

    def _sampler(self, weights: NamedArrays, limits: Limits, device: str) -> Sampler:
        on_cpu = device == "cpu"
        engine = (self._cpu_engine if on_cpu else self._torch_engines(device))(weights)
        return Sampler(self.vocabulary, engine, weights["biases"].shape[1], limits, on_cpu)

    def torch_engine(self, weights: NamedArrays, device: str) -> Engine:
        from ggen.training.device import restored
        from ggen_plugins.frontier.network.definition import Network, torch_engine

        build = partial(Network, self.options, self.vocabulary)
        return torch_engine(restored(build, self._learnt(weights), device))

    def _learnt(self, weights: NamedArrays) -> NamedArrays:
        learnt = {
            name: array
            for name, array in weights.items()
            if name not in (_SIZES, _CLASSES, _DRIFTS, _CENTRES)
        }
        require_shapes(learnt, weight_shapes(self.options, self.vocabulary))
        return learnt


def from_revision_1(stored: Stored) -> tuple[dict[str, Any], NamedArrays]:
    """It had no memory, paths or pairs. With their weights at zero, the network is the same."""
    added: dict[str, Any] = {"memory": 16, "window": 0, "repeats": False}
    options = FrontierOptions(**stored.options | added)
    # The degree codes are the codec's, but the stored outputs tell their number.
    outputs = len(stored.weights["outputs"])
    words = Frontier(options, stored.profile, Actions(ActionsOptions(), stored.profile)).vocabulary
    words = words._replace(degree_codes=words.degree_codes + outputs - table_sizes(words).outputs)
    zeros = {
        name: np.zeros(shape, np.float32) for name, shape in weight_shapes(options, words).items()
    }
    return stored.options | added, {
        **zeros,
        **stored.weights,
        "steps": stored.weights["steps"] / STEP_PACE,
    }
