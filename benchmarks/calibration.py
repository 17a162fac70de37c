"""How the scores behave where the truth is known.

python benchmarks/calibration.py
"""

import numpy as np
from results import record

import ggen
from ggen.evaluation import Scorer

STATISTICS = ("degree", "clustering", "orbit", "spectral")
TRIALS, GRAPHS = 400, 40


def draw(recipe: str, count: int, seed: int) -> ggen.Graphs:
    if recipe == "grid":  # A fixed list, not a random recipe.
        grids = ggen.read(recipe)
        return grids.take(np.random.default_rng(seed).integers(len(grids), size=count))
    return ggen.read(recipe, options={"graphs": count}, seed=seed)


def two_draws_of_one_recipe(recipe: str, protocol: str) -> tuple:
    """A 5% test should reject in 5% of the trials, and a 95% interval should hold zero."""
    graphs, rejected, covered, detected = draw(recipe, 2 * GRAPHS * TRIALS, 0), [], [], []
    for trial, both in enumerate(np.arange(len(graphs)).reshape(TRIALS, 2, GRAPHS)):
        result = ggen.evaluate(
            *(graphs[each] for each in both),
            protocol=protocol,
            metrics=[*STATISTICS, "detection"],
            permutations=199,
            seed=trial,
        )
        rejected.append([result[name].p_value <= 0.05 for name in STATISTICS])
        covered.append([result[name].interval[0] <= 0 for name in STATISTICS])
        detected.append(result["detection"].interval[0] > 0)
    return np.mean(rejected, axis=0), np.mean(covered, axis=0), np.mean(detected)


def rewired(graphs: ggen.Graphs, share: float) -> ggen.Graphs:
    """Each edge is moved, with this probability, to a random pair of nodes of its graph."""
    rng = np.random.default_rng(0)
    sources, targets, _ = graphs.edges()
    owners = graphs.graph_of_node[sources]
    anywhere = graphs.node_ptr[owners] + rng.integers(graphs.sizes[owners], size=(2, len(owners)))
    ends = np.where(rng.random(len(owners)) < share, anywhere, [sources, targets])
    return ggen.Graphs.from_edges(graphs.sizes, *ends)


def coverage(recipe: str, share: float) -> np.ndarray:
    """How often the interval holds the true value, taken from all the graphs at once."""
    real, other = draw(recipe, GRAPHS * TRIALS, 1), rewired(draw(recipe, GRAPHS * TRIALS, 2), share)
    truth, covered = ggen.evaluate(real, other, metrics=STATISTICS), []
    options = {f"{name}.sigma": truth[name].settings["sigma"] for name in STATISTICS}
    for part in np.arange(len(real)).reshape(TRIALS, GRAPHS):
        scores = ggen.evaluate(real[part], other[part], metrics=STATISTICS, options=options).metrics
        covered.append(
            [s.interval[0] <= truth[n].value <= s.interval[1] for n, s in scores.items()]
        )
    return np.mean(covered, axis=0)


def rewiring(recipe: str) -> None:
    names, shares = (*STATISTICS, "detection"), (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1)
    scorer, fresh = Scorer(draw(recipe, 256, 1), metrics=names), draw(recipe, 256, 2)
    for share in shares:
        result = scorer.score(rewired(fresh, share))
        key = {"table": "rewiring", "set": recipe, "rewired": share}
        record("calibration", key, {name: result[name].value for name in names})


def rates() -> None:
    def note(outcome: str, nominal: float, shares: list) -> None:
        figures = {"nominal": nominal, "least": np.min(shares), "most": np.max(shares)}
        record("calibration", {"table": "rates", "outcome": outcome}, figures)

    recipes, alike = ("community-small", "planar"), "two draws of one recipe"
    detected = []
    for protocol in ("standard", "gran"):
        trials = [two_draws_of_one_recipe(recipe, protocol) for recipe in recipes]
        rejected, covered, named = zip(*trials, strict=True)
        detected += named
        note(f"The permutation test rejects {alike}, `{protocol}`", 0.05, rejected)
        if protocol == "standard":
            note(f"The `standard` interval holds zero for {alike}", 0.95, covered)
    note(f"Detection names a descriptor for {alike}", 0.025, detected)
    outcome = "The `standard` interval holds the true value, with 20% of edges rewired"
    note(outcome, 0.95, [coverage(recipe, 0.2) for recipe in recipes])


if __name__ == "__main__":
    rates()
    for recipe in ("planar", "sbm", "community-small", "grid", "tree", "lobster"):
        rewiring(recipe)
