"""What the user reads when several calls of a round answer alike."""

import pytest

from retinue import Result, SubAgent, supervisor
from retinue.testing import ScriptedModel, call
from tests.kit.turns import reply, says


@pytest.mark.parametrize(("answer", "times"), [(Result.failed, 1), (Result.ask, 1), (Result.success, 2)])
@pytest.mark.parametrize("delegations", [1, 2])
def test_the_same_refusal_or_question_is_said_once_and_each_success_is_said(answer, times, delegations):
    def look(order: str) -> Result:
        """Look an order up."""
        return answer("The same words.")

    def clerk(request):
        return [call("look", order=order) for order in request.last.split()]

    orders = SubAgent("orders", "Use for orders.", "Look.", [look], model=ScriptedModel(clerk, repeat=True))
    requests = ["a b"] if delegations == 1 else ["a", "b"]
    model = ScriptedModel([call("orders", request=each, final=True) for each in requests])
    state = supervisor([orders], model=model, instructions="Serve.").invoke(says("Orders a and b"))
    assert reply(state).count("The same words.") == times
