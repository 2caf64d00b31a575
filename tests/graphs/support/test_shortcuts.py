import pytest
from langgraph.checkpoint.memory import InMemorySaver

from retinue import load, usage
from retinue.testing import ScriptedModel, call
from tests.kit.endpoint import completion, tool_call
from tests.kit.turns import on, reply, says


@pytest.mark.parametrize(
    ("agent", "request_", "order_id", "shown"),
    [
        ("logistics_agent", "Where is order 9527?", "9527", "9527"),
        ("logistics_agent", "订单 9527 到哪了？", 9527, "9527"),
        ("logistics_agent", "Where is my lamp?", None, "9528"),
        ("logistics_agent", "Where is order 9999?", "9999", "9999"),
        ("logistics_agent", "Where is order 9527, and when will it arrive?", None, "9527"),
        ("logistics_agent", "帮我跟踪 9527，还有几天到？", "9527", "9527"),
        ("order_agent", "Could you look up order #9527 for me, please?", "#9527", "The total is"),
        ("order_agent", "帮我查一下订单9527", "9527", "订单金额"),
        ("order_agent", "What did I pay for the lamp in order 9528?", "9528", "The total is"),
        ("aftersales_agent", "Where is my refund for order 9527?", None, "No refund has been requested for order 9527"),
        ("aftersales_agent", "订单 9527 的退款到账了吗？", None, "订单 9527 没有申请过退款"),
        ("help_agent", "What is your return policy?", None, "Return policy"),
        ("help_agent", "你们的退货政策是什么？", None, "退货政策"),
        ("order_agent", "What is the status of order 9527?", "9527", "The total is"),
        ("order_agent", "and 9528?", "9528", "9528"),
        ("order_agent", "Which address is 9528 going to?", "9528", "Delivery address"),
    ],
)
def test_a_look_up_costs_one_model_call(run, endpoint, agent, request_, order_id, shown):
    given = {"order_id": order_id} if order_id else {}
    endpoint.script = [completion(calls=[tool_call(agent, request=request_, **given, final=True)])]
    graph = load("support", model=endpoint.model(), shop="sqlite://", checkpointer=InMemorySaver())
    assert shown in reply(run(graph, says(request_), on(user="demo")))
    assert len(endpoint.requests) == usage(graph, "t").model_calls == 1


@pytest.fixture(scope="module")
def desk():
    """Each sub-agent's model says that it was asked."""

    def step(request):
        if "logistics_agent" not in str(request.tools) or request.messages[-1].type != "human":
            return "The model was asked."
        agent, order_id, words = request.last.split("|")
        return call(agent, request=words, **({"order_id": order_id} if order_id else {}), final=True)

    return load("support", model=ScriptedModel(step, repeat=True), shop="sqlite://", checkpointer=False)


@pytest.mark.parametrize(
    "told",
    [
        "logistics_agent|9527|Where are 9527 and 9528?",
        "logistics_agent|9527|Where are 9527 and my lamp?",
        "logistics_agent|9527|Not 9527, where is the lamp?",
        "logistics_agent|9527|9527 和台灯到哪了？",
        "logistics_agent|9527, 9528|Where are they?",
        "logistics_agent|unknown|Where is my parcel?",
        "logistics_agent||Where is 9527?",
        "order_agent||What did the lamp cost?",
        "order_agent|9528|What colours does the lamp in order 9528 come in?",
        "order_agent|9528|How much is the green one?",
        "order_agent|9528|订单 9528 的台灯还有哪些款式？",
        "order_agent|9528|Would my gift card cover order 9528?",
        "order_agent|9528|¿A qué dirección va el pedido 9528?",
        "order_agent|9528|Does the lamp from order 9528 exist in green?",
        "order_agent|9528|How much is the lamp in order 9528 these days?",
        "order_agent|9528|Change the address of order 9528.",
        "logistics_agent|9527|Where are the lamp and 9527?",
        "logistics_agent|9527|Where is the refund for 9527?",
        "logistics_agent||Where do I send my return?",
        "aftersales_agent||Where is my refund for 9527, and what became of my ticket?",
        "aftersales_agent||Where is my refund of 129.00?",
        "aftersales_agent||Where is my refund of $129?",
        "aftersales_agent||Where do I get a refund for 9527?",
        "help_agent||What is your return policy, and who pays the postage?",
        "help_agent||When do I get a refund?",
        "logistics_agent||Where do you ship from?",
        "change_agent||Send order 9528 to 1 Main St, Austin, TX 78701.",
        "complaint_agent||Order 9527 is late again.",
        "refund_agent|9528|Can order 9528 still be cancelled?",
        "refund_agent|9527|I want my money back for order 9527.",
    ],
)
def test_the_model_decides_what_the_arguments_leave_open(desk, told):
    state = desk.invoke(says(told), on(user="demo"))
    (result,) = (message for message in state["messages"] if message.type == "tool")
    assert "The model was asked." in result.content
