"""The grounding check, under its documented import path."""

from retinue.nodes.grounding.check import figures_only, ungrounded, ungrounded_arguments

__all__ = ["figures_only", "ungrounded", "ungrounded_arguments"]
