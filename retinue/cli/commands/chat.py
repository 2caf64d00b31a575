"""`retinue chat`: hold a conversation. The interactive loop is in `cli/repl/`."""

import sys
from contextlib import redirect_stdout

from retinue.cli.options import AppOption, FilesOption, SourcesOption, ThreadOption, UserOption, app_options
from retinue.cli.output import print_stderr


def chat(
    app: AppOption = None,
    thread: ThreadOption = None,
    user: UserOption = None,
    sources: SourcesOption = None,
    files: FilesOption = None,
) -> None:
    """Hold a conversation."""
    from retinue.cli.repl.loop import ChatLoop
    from retinue.cli.session import open_conversation, thread_flags

    options = app_options(sources, files)
    with redirect_stdout(sys.stderr):  # An application's own prints must not mix with the answers.
        conversation = open_conversation(app, thread, user, options)
    ChatLoop(conversation).run()
    if thread is None and conversation.graph.get_state(conversation.config).created_at:
        print_stderr(f"To continue: retinue chat {thread_flags(conversation.thread, user)}")
