"""`retinue desk`: start a shop's desk folder, and check it."""

import base64
import secrets
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from retinue.cli.output import print_stderr, print_stdout
from retinue.nodes.spec.errors import InputError

group = typer.Typer(help="A shop's own rules and help pages.", rich_markup_mode=None)


@group.command()
def init(folder: Path) -> None:
    """Write a commented desk.toml and an empty help folder."""
    sample = (files("retinue.graphs.support") / "desk_sample" / "desk.toml").read_bytes()
    try:
        (folder / "help").mkdir(parents=True, exist_ok=True)
        with (folder / "desk.toml").open("xb") as rules:
            rules.write(sample)
    except OSError as error:
        raise InputError(f"Nothing was written to {error.filename}: {error.strerror}.") from None
    print_stdout(f"Set your rules in {folder / 'desk.toml'}, and put your pages in {folder / 'help'}.")
    print_stdout(f"Then set RETINUE_DESK to {folder.absolute()}")


@group.command()
def check(folder: Annotated[Path | None, typer.Argument(help="The default is RETINUE_DESK.")] = None) -> None:
    """Read the rules and the pages, and show what was understood."""
    from retinue.apps.support import help_folder
    from retinue.graphs.support.help_pages import HelpPages
    from retinue.graphs.support.terms import read_terms
    from retinue.settings import read_settings

    if (folder := folder or read_settings().retinue_desk) is None:
        raise InputError("Name the desk's folder, or set RETINUE_DESK.")
    terms = read_terms(folder.expanduser())
    shown = terms.model_dump(mode="json", exclude_defaults=True, exclude={"webhook"})
    refunds = shown.pop("refunds", {})
    rules = shown | {f"refunds.{name}": value for name, value in refunds.items()}
    if terms.webhook.url:
        rules["webhook.url"] = f"at {terms.webhook.url.host}"
    print_stdout("\n".join(f"{name}: {_shown(value)}" for name, value in rules.items()) or "No rule is set.")
    if terms.webhook.url and not read_settings().retinue_webhook_secret:
        print_stderr("RETINUE_WEBHOOK_SECRET is not set, and the desk needs it. Make one with: retinue desk secret")
    sections = HelpPages(help_folder(folder.expanduser())).sections()
    print_stdout(f"Help sections: {len(sections):,}")
    for section in sections:
        print_stdout(f"    {section.file}: {section.name}")


@group.command()
def secret() -> None:
    """Print a new key for RETINUE_WEBHOOK_SECRET."""
    print_stdout(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")


def _shown(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
