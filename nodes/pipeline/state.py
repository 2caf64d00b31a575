"""What a pipeline's state has beyond a supervisor's."""

from typing import Any, NotRequired

from retinue.nodes.spec.plan import Run
from retinue.nodes.state import Conversation, State, SubAgentState


class PipelineInput(Conversation):
    input: NotRequired[Any]


class PipelineOutput(Conversation):
    result: dict[str, Any]


class PipelineState(State):
    input: Any
    run: Run | None
    result: dict[str, Any]


class PipelineSubAgentState(SubAgentState):
    run: Run | None
