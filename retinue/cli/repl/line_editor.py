"""Read messages at a terminal, with editing, pasting and a history that is saved between runs."""

from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory
from prompt_toolkit.output import create_output

from retinue.checkpoints.files import create_private
from retinue.cli.output import print_stderr
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import encodable

EXIT_HINT = "Type exit, or Ctrl-D, to leave."


class _EncodableHistory(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(encodable(string))  # A terminal may send bytes that are not valid UTF-8.


class LineEditor:
    def __init__(self, history: Path) -> None:
        try:
            create_private(history)
        except OSError as error:
            raise InputError(
                f"{history} cannot be made ({error.strerror}). Set RETINUE_HOME to another folder."
            ) from None
        self._session = PromptSession[str](
            history=_EncodableHistory(history), output=create_output(always_prefer_tty=True)
        )

    def read(self, prompt: str) -> str:
        """Read one message. Ctrl-C only clears the line, so an extra press meant to stop a turn does not exit."""
        while True:
            try:
                return self._session.prompt([("bold", prompt)], handle_sigint=False)
            except KeyboardInterrupt:
                print_stderr(EXIT_HINT)
