"""`retinue download`: fetch the embedded model's files."""

from retinue.cli.output import print_stderr


def download() -> None:
    """Fetch the embedded model now, to work offline later."""
    from retinue.embedded.files import model_folder
    from retinue.settings import read_settings

    print_stderr(f"The embedded model is in {model_folder(read_settings().retinue_embedded_model)}")
