"""How well columns are drawn, and how well `--where` is obeyed.

    python benchmarks/columns.py [--peer] [--validation] [CASE ...]

A set's held-out graphs lose their columns and get them drawn again, so the structure is no part of
the score. Workflows are left out one at a time. `--peer` adds a table synthesiser, the Gaussian
copula of the package `copulas`, fitted to the rows of each label. `--validation` reads no test file
for the sets: it holds out a fifth of the training graphs. The cases classifier, enas and logp
train `frontier` too. enas needs scikit-learn for its judge, and logp needs RDKit.
"""

import gzip
from itertools import combinations, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from harness import DATA, parser_for, timed
from results import record
from scipy.stats import ks_2samp, spearmanr

import ggen
from ggen.generation.arguments import Sampling
from ggen.graphs import LEVELS, Graphs, Numbers
from ggen.graphs.algorithms import has_twin, isomorphism_classes, layers
from ggen.registry import plugins

WORKFLOWS = ("1000genome", "blast", "epigenomics", "montage", "soykb", "srasearch")
DRAWS, RESAMPLES, BEST_TENTH = 5, 20, 0.7434


class TablePeer:
    def fit(self, graphs, rng):
        import pandas as pd
        from copulas.multivariate import GaussianMultivariate
        from copulas.univariate import GaussianKDE

        models = {}
        for level in {field.level for field in graphs.schema}:
            frame = pd.DataFrame({n: c.reals() for n, c in graphs.columns(level, False).items()})
            for label, rows in frame.groupby(self._labels(graphs, level)):
                model = GaussianMultivariate(GaussianKDE, random_state=int(rng.integers(2**31)))
                model.fit(rows.sample(min(len(rows), 300), random_state=0))
                models[level, label] = model
        return models

    def sample(self, models, graphs, rng):
        for level in {level for level, _ in models}:
            labels, columns = self._labels(graphs, level), {}
            for label in set(labels):
                if model := models.get((level, label)):
                    for name, values in model.sample(int((labels == label).sum())).items():
                        columns.setdefault(name, np.zeros(len(labels)))[labels == label] = values
            graphs = graphs.with_values(level, {n: Numbers.of(v) for n, v in columns.items()})
        return graphs

    def _labels(self, graphs, level):
        labels = graphs.node_labels or (graphs.classes and graphs.classes[graphs.graph_of_node])
        texts = np.array(labels.texts() if labels else [""] * graphs.node_count)
        return texts if level == "node" else texts[graphs.edges()[0]]


def sensors(rng):
    """Near points are linked. Heat is a smooth field, and a link's loss grows with its length."""
    points = rng.random((rng.integers(20, 60), 2))
    graph = nx.random_geometric_graph(len(points), 0.25, pos=dict(enumerate(points)))
    heat = rng.normal(15, 5) + 6 * np.sin(points @ rng.normal(0, 3, 2))
    plain = nx.Graph()
    for node, degree in graph.degree:
        charge = np.clip(100 - 4 * degree - heat[node] + rng.normal(0, 8), 0, 100)
        plain.add_node(node, heat=heat[node] + rng.normal(0, 0.5), charge=round(charge))
    for a, b in graph.edges:
        loss = np.linalg.norm(points[a] - points[b]) * (50 + heat[a] + heat[b])
        plain.add_edge(a, b, loss=loss * rng.lognormal(0, 0.2))
    return plain


def assemblies(rng):
    """Bills of materials: an assembly costs and weighs what its parts do, times their numbers."""
    graph, size, prices = nx.DiGraph(), rng.integers(8, 40), rng.lognormal(0, 0.7)
    graph.add_nodes_from(range(size))
    for part in range(1, size):
        graph.add_edge(part, rng.integers(max(1, part // 2)), number=int(rng.geometric(0.5)))
    for node in reversed(range(size)):
        parts = [(graph.nodes[a], number) for a, _, number in graph.in_edges(node, "number")]
        mass = sum(part["mass"] * number for part, number in parts) or rng.lognormal(0, 1)
        cost = 1.1 * sum(part["cost"] * number for part, number in parts)
        cost = cost or prices * mass**0.6 * rng.lognormal(2, 0.6)
        graph.add_node(node, node_label="assembly" if parts else "part", mass=mass, cost=cost)
    return graph


INVENTED = {"sensors": sensors, "assemblies": assemblies}
SETS = ("call-graphs", "letters", *WORKFLOWS, *INVENTED)


def attributed(name):
    return [
        ggen.read(DATA / "attributed" / name / f"{part}.jsonl.gz") for part in ("train", "test")
    ]


def folds(name, validation):
    """Pairs of training and held-out graphs."""
    if name in WORKFLOWS:
        graphs = ggen.read(DATA / "workflows" / f"{name}.jsonl.gz")
        return [(graphs[~held], graphs[held]) for held in np.eye(len(graphs), dtype=bool)]
    if name in INVENTED:
        rng = np.random.default_rng(0)
        return [[ggen.read([INVENTED[name](rng) for _ in range(300)]) for _ in range(2)]]
    if not validation:
        return [attributed(name)]
    train = ggen.read(DATA / "attributed" / name / "train.jsonl.gz")
    held = np.arange(len(train)) % 5 == 0
    return [(train[~held], train[held])]


def columns(graphs):
    return {
        (level, name): column.reals()
        for level in LEVELS
        for name, column in graphs.columns(level, False).items()
    }


def correlations(graphs):
    """Between the columns of a node, and between all values at and on an edge."""
    sources, targets, _ = graphs.edges()
    if not graphs.directed:
        sources, targets = np.append(sources, targets), np.append(targets, sources)
    nodes = [column.reals() for column in graphs.node_data.values()]
    pairs = [*combinations(nodes, 2), *((a[sources], b[targets]) for a in nodes for b in nodes)]
    for column in graphs.columns("edge", False).values():
        on_edges = np.resize(column.reals(), len(sources))
        pairs += [(on_edges, values[end]) for values in nodes for end in (sources, targets)]
    return np.array([spearmanr(a, b).statistic for a, b in pairs])


def errors(real, other):
    """The worst column's Kolmogorov-Smirnov distance, and the worst and the mean error of rho."""
    theirs = columns(other)
    distance = max(
        ks_2samp(v, theirs[k], method="asymp").statistic for k, v in columns(real).items()
    )
    apart = np.abs(correlations(real) - correlations(other))
    return np.array([distance, np.nanmax(apart), np.nanmean(apart)])


def figures(each, pooled=None):
    """From the `errors` of each fold, and those of all folds' graphs together."""
    names = "ks", "rho_worst", "rho_mean"
    found = dict(zip(names, np.mean(each, axis=0), strict=True))
    return found if pooled is None else found | {"pooled": dict(zip(names, pooled, strict=True))}


def nested(graphs):
    start, end = (graphs.node_data[name].values for name in ("start_ms", "end_ms"))
    caller, call, _ = graphs.edges()
    within = (start[caller] <= start[call]) & (end[call] <= end[caller])
    return {"ordered": np.mean(start <= end), "nested": within.mean()}


def built(name, schema):
    if name == "copulas":
        return TablePeer()
    spec = plugins().find(ggen.ColumnModelSpec, name)
    return spec.build(spec.options(), schema)


def redraw(name, models, validation):
    """The floor is what the training graphs score or, for pooled runs, a bootstrap sample."""
    parts, rng = folds(name, validation), np.random.default_rng(0)
    real, pools = Graphs.concatenate([held for _, held in parts]), len(parts) > 1
    resampled = rng.integers(len(real), size=(RESAMPLES * pools, len(real)))
    pooled = np.mean([errors(real, real.take(each)) for each in resampled], 0) if pools else None
    floors = [errors(held, train) for train, held in parts]
    record("columns", {"set": name, "model": "floor"}, figures(floors, pooled))
    for model_name in models:
        model, rng = built(model_name, real.schema), np.random.default_rng(0)
        # The peer is slow, and its error on many items is no matter of luck.
        draws = 1 if model_name == "copulas" and real.node_count > 3000 else DRAWS
        drawn, seconds = [], 0
        for train, held in parts:
            weights, _, spent = timed(model.fit, train, rng)
            bare = Graphs.concatenate([held.with_columns().shuffled(rng)] * draws)
            drawn.append(model.sample(weights, bare, rng))
            seconds += spent / len(parts)
        each = [errors(held, own) for (_, held), own in zip(parts, drawn, strict=True)]
        samples = Graphs.concatenate(drawn)
        found = figures(each, errors(real, samples) if pools else None) | {"fit_seconds": seconds}
        found |= nested(samples) if name == "call-graphs" else {}
        record("columns", {"set": name, "model": model_name}, found)


def pictures(graphs):
    """[graphs, 6, points of a grid]: the blurred ink of each letter's nodes, of its strokes, and of
    those in each of four directions.
    """
    points = np.column_stack([graphs.node_data[name].values for name in "xy"])
    grid = np.stack(np.meshgrid(*[np.linspace(0, 3, 6)] * 2), -1).reshape(-1, 2)
    sources, targets, _ = graphs.edges()

    def blurred(places):
        return np.exp(-2 * ((places[:, None] - grid) ** 2).sum(axis=2))

    start, step = points[sources], points[targets] - points[sources]
    strokes = sum(blurred(start + share * step) for share in (0.25, 0.5, 0.75))
    angles = np.arctan2(step[:, 1], step[:, 0])[:, None] - np.arange(4) * np.pi / 4
    shares = np.column_stack([np.ones(len(step)), np.cos(angles) ** 4 / 2])
    ink = np.zeros((len(graphs), 6, len(grid)))
    np.add.at(ink[:, 0], graphs.graph_of_node, blurred(points))
    np.add.at(ink[:, 1:], graphs.graph_of_node[sources], shares[:, :, None] * strokes[:, None])
    return ink


def accuracies(train, test):
    """Of five nearest neighbours on all the ink, of the same by direction, and of a linear one."""
    known, truth = train.classes.codes_in(test.classes.vocabulary), test.classes.codes

    def views(graphs):
        ink = pictures(graphs)
        both = ink[:, :2].sum(axis=1), np.delete(ink, 1, axis=1).reshape(len(graphs), -1)
        return [each / np.linalg.norm(each, axis=1, keepdims=True) for each in both]

    guesses = []
    for taught, asked in zip(views(train), views(test), strict=True):
        nearest = np.argpartition(-asked @ taught.T, 5, axis=1)[:, :5]
        guesses.append([np.bincount(votes).argmax() for votes in known[nearest]])
    gram = taught.T @ taught + 0.1 * np.eye(taught.shape[1])
    slopes = np.linalg.solve(gram, taught.T @ np.eye(truth.max() + 1)[known])
    return np.mean(np.equal([*guesses, (asked @ slopes).argmax(axis=1)], truth), axis=1)


def classifier():
    """Whole generated letters, as many as there are real ones, with the mean of several seeds."""
    train, test = attributed("letters")
    model = ggen.fit(train)
    made = [accuracies(model.sample(len(train), seed=seed), test) for seed in range(DRAWS)]
    names = "neighbours on plain ink", "neighbours on directed ink", "linear on directed ink"
    for name, ours, real in zip(names, np.mean(made, 0), accuracies(train, test), strict=True):
        found = {"accuracy": ours, "real_accuracy": real, "share": ours / real}
        found["steps"] = model.record.steps
        record("columns", {"set": "classifier", "judge": name}, found)


def ordered(model, train, where, count):
    """Samples at temperature 1, and the figures that every condition has."""
    (samples, tally), _, seconds = timed(model.sampler(Sampling(count, where=where), 0).gathered)
    return samples, {
        "count": count,
        "graphs": len(train),
        "steps": model.record.steps,
        "draws": tally.drawn / count,
        "steered": tally.steered / count,
        "novel": 1 - has_twin(samples, train).mean(),
        "distinct": len(np.unique(isomorphism_classes(samples))) / count,
        "cpu_seconds": seconds,
    }


def enas(count=1000):
    """The judge learns from the test file alone. A sample that is no chain of eight fails."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    train, test = attributed("enas")

    def described(graphs):
        depths, graph = layers(graphs).clip(max=7), graphs.graph_of_node
        (sources, targets, _), table = graphs.edges(), np.zeros((len(graphs), 8, 16))
        table[graph[sources], depths[sources], depths[targets]] = 1
        table[graph, depths, 8 + graphs.node_labels.codes_in(test.node_labels.vocabulary)] = 1
        return table.reshape(len(graphs), -1)

    judge = HistGradientBoostingRegressor(max_iter=200, random_state=0)
    judge.fit(described(test), test.graph_data["accuracy"].values)
    known = train.graph_data["accuracy"].values
    explained, model = judge.score(described(train), known), ggen.fit(train)
    for least in (BEST_TENTH, 0.748):
        samples, found = ordered(model, train, where := f"accuracy>={least}", count)
        is_chain = (samples.sizes == 8) & (samples.totals(layers(samples)) == 28)
        found["met"] = np.mean(is_chain & (judge.predict(described(samples)) >= least))
        found |= {"real_share": np.mean(known >= least), "judge_explains": explained}
        record("columns", {"set": "enas", "where": where}, found)


def logp(molecules=40_000, count=200):
    """RDKit's logP of the sampled molecules, against the one that was asked for."""
    from rdkit import Chem
    from rdkit.Chem.Crippen import MolLogP

    with gzip.open(DATA / "molecules" / "moses" / "train.smi.gz", "rt") as lines:
        every = [line.strip() for line in islice(lines, 0, None, 10)]
    chosen = np.random.default_rng(0).permutation(every)[:molecules]
    known = np.array([MolLogP(Chem.MolFromSmiles(each)) for each in chosen])
    with TemporaryDirectory() as folder:
        table, out = Path(folder, "moses.csv"), Path(folder, "samples.smi")
        rows = (f"{each},{value:.4f}\n" for each, value in zip(chosen, known, strict=True))
        table.write_text("smiles,logP\n" + "".join(rows))
        model, train = ggen.fit(table), ggen.read(table)
        for value in (1, 2, 3, -2):
            samples, found = ordered(model, train, where := f"logP={value}", count)
            ggen.write(samples.with_columns(), out, force=True)
            made = [Chem.MolFromSmiles(line.split()[0]) for line in out.read_text().splitlines()]
            found["valid"] = np.mean([each is not None for each in made])
            found["error"] = np.mean([abs(MolLogP(each) - value) for each in made if each])
            found["real_share"] = np.mean(np.abs(known - value) < 0.1)
            record("columns", {"set": "logp", "where": where}, found)


def million():
    graphs = ggen.read(DATA / "workflows" / "epigenomics.jsonl.gz")
    model, rng = built("context", graphs.schema), np.random.default_rng(0)
    weights = model.fit(graphs, rng)
    model.sample(weights, graphs.with_columns(), rng)
    large = graphs.with_columns().take(np.resize(np.arange(len(graphs)), 1900))
    seconds = timed(model.sample, weights, large, rng).cpu_seconds
    found = {"nodes": large.node_count, "edges": large.edge_count, "cpu_seconds": seconds}
    record("columns", {"set": "million"}, found)


def main(arguments=None):
    others = {case.__name__: case for case in (classifier, enas, logp, million)}
    parser = parser_for(__doc__, [*SETS, *others])
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--validation", action="store_true")
    asked = parser.parse_args(arguments)
    for name in asked.cases:
        if name in others:
            others[name]()
        else:
            redraw(name, ["context", "independent"] + ["copulas"] * asked.peer, asked.validation)


if __name__ == "__main__":
    main()
