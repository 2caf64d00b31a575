"""A sub-agent's answer must be readable as a `Result`, and a success must fit its `output` schema."""

from pydantic import BaseModel

from retinue.nodes.guards.base import Guard, GuardContext, Verdict
from retinue.nodes.spec.result import Result, read_answer
from retinue.nodes.spec.validation import InvalidArgumentsError, parse


class OutputSchema(Guard):
    name = "output"
    inline = True

    def __init__(self, output: type[BaseModel] | None) -> None:
        self._output = output
        self.by_sentence = output is None

    def on_answer(self, text: str, context: GuardContext) -> Result | Verdict | None:
        try:
            result = context.result or read_answer(text, typed=self._output is not None)
            # A tool's result may have lost fields when it was truncated.
            was_cut = result and result.truncated and context.written_by != "model"
            if self._output is None or result is None or result.status != "success" or was_cut:
                return None
            data = parse(self._output, {} if result.data is None else result.data)
        except InvalidArgumentsError as error:
            return Verdict.retry(f"It does not fit the output schema: {error}.")
        return result.model_copy(update={"data": data.model_dump(mode="json", by_alias=True)})
