"""What quality.py and rules.py share: a trial is one model, fitted to one set with one seed."""

import harness
from results import record

import ggen
from ggen.graphs import Splits


def parser_for(description, sets, count):
    parser = harness.parser_for(description, sets)
    parser.add_argument("--model", default="frontier")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--count", type=int, default=count, help="samples; fewer of large graphs")
    parser.add_argument("--minutes", type=float, help="in place of the default budget")
    return parser


def run(benchmark, measure, arguments):
    for seed in arguments.seeds:
        for name in arguments.cases:
            key = {"set": name, "model": arguments.model, "minutes": arguments.minutes}
            record(benchmark, key | {"seed": seed}, measure(name, seed, arguments))


def fit_and_sample(source, splits, seed, most_samples, arguments):
    """The raw samples, and the figures that every trial has."""
    trained = ggen.fit(source, model=arguments.model, seed=seed, minutes=arguments.minutes)
    trained.sample(1, require="none", seed=seed)  # loads the kernels
    count = min(arguments.count, most_samples)
    samples, seconds, _ = harness.timed(trained.sample, count, require="none", seed=seed)
    return samples, {
        "orderer": trained.record.orderer and trained.record.orderer.name,
        "seconds": trained.record.progress.seconds,
        "samples": count,
        "ms_per_sample": 1000 * seconds / count,
        "novelty": score(splits, samples, "novelty"),
        "real_novelty": score(splits, splits.test, "novelty"),
    }


def score(splits, samples, metric, options=None):
    """A share, where novelty is against the training and validation graphs."""
    seen = Splits(splits.train, splits.val).merged()
    result = ggen.evaluate(seen, samples, train=seen, metrics=[metric], options=options)
    return float(result.metrics[metric].value)
