"""`retinue ask`: send one message and print the reply."""

import sys
from contextlib import redirect_stdout
from typing import Any

from retinue.cli.options import AppOption, FilesOption, JsonOption, SourcesOption, ThreadOption, UserOption, app_options
from retinue.cli.output import print_stderr


def ask(
    text: str,
    app: AppOption = None,
    thread: ThreadOption = None,
    user: UserOption = None,
    sources: SourcesOption = None,
    files: FilesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send one message and print the reply."""
    send_message(text, app, thread, user, as_json, **app_options(sources, files))


def send_message(
    text: str, app: str | None, thread: str | None, user: str | None, as_json: bool, **options: Any
) -> None:
    """Run one turn and print its answer. `options` build the application, as in `open_conversation`."""
    from retinue.cli.conversation import validate_message
    from retinue.cli.session import open_conversation, print_answer, thread_flags

    validate_message(text)
    with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the answer.
        conversation = open_conversation(app, thread, user, options)
        if finished := conversation.finish_interrupted_turn():
            print_stderr(f"The last turn was cut short, and is now finished:\n{finished.reply}")
        answer = conversation.say(text)
    print_answer(answer, as_json)
    if thread is None and not as_json:
        print_stderr(f"To continue: retinue ask {thread_flags(answer.thread, user)} …")
