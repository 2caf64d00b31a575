"""What the embedded model needs to choose between the tool and a refusal."""

from importlib.resources import files


def out_of_scope() -> list[str]:
    """Examples of requests that should get no tool. The engine sends them to no language model."""
    return (files(__package__) / "examples" / "out_of_scope.txt").read_text(encoding="utf-8").splitlines()
