import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import error

from react_cli import ReactError
from react_cli.engine.seams import drain
from react_cli.events import Waiting


def test_one_refusal_holds_back_every_agent(model, agent):
    arrivals = []

    def rule(body):
        arrivals.append(time.monotonic())
        return error(429, "slow down", {"retry-after": "0.5"}) if len(arrivals) == 1 else "ok"

    model.rule, refused, other = rule, agent().stream("one"), agent()
    next(event for event in refused if isinstance(event, Waiting))
    assert other.run("two").answer == drain(refused).answer == "ok"
    assert arrivals[1] - arrivals[0] >= 0.5


def test_a_crowd_thins_out_until_it_passes(model, agent):
    passed = [0.0]

    def rule(body):
        if time.monotonic() - passed[-1] < 0.03:
            return error(429, "slow down", {"retry-after": "0"})
        passed.append(time.monotonic())
        return "ok"

    model.rule, agents = rule, [agent() for _ in range(12)]
    with ThreadPoolExecutor(12) as pool:
        assert [*pool.map(lambda each: each.run("go").answer, agents)] == ["ok"] * 12


def test_a_server_that_refuses_everything_is_given_up_on(model, agent):
    model.rule = lambda body: error(429, "slow down", {"retry-after": "0"})
    with pytest.raises(ReactError, match="Rate limited"):
        agent().run("go")
    assert len(model.bodies) == 5
