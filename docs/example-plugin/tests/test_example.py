import pytest

import ggen
import ggen.testing


@pytest.mark.parametrize("case", ggen.testing.cases("ggen-example"), ids=str)
def test_contract(case):
    case.run()


def test_the_plugins_work_together():
    run = ggen.run("ladders", model="coins", orderer="hubs-first", metrics=["leaf-share"], count=20)
    losses = [each.training_loss for each in run.model.record.progress.history]
    assert losses[-1] < losses[0] and len(run.samples) == 20
    assert list(run.evaluation.metrics) == ["leaf-share"]
