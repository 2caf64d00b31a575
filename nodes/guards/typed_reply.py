"""A supervisor with `output=` must end its turn with data that fits that schema, or with a question or a failure."""

from retinue.nodes.guards.base import GuardContext, Verdict
from retinue.nodes.guards.output_schema import OutputSchema
from retinue.nodes.spec.result import Result, read_answer
from retinue.nodes.text.plain_json import dumps


class TypedReply(OutputSchema):
    def on_answer(self, text: str, context: GuardContext) -> Result | Verdict | None:
        if context.written_by != "model":
            return None
        answer = super().on_answer(text, context) or read_answer(text, typed=True)
        if isinstance(answer, Result) and not answer.message.strip():
            return answer.model_copy(update={"message": dumps(answer.data)})
        return answer
