"""`retinue download`: fetch the embedded model's files."""

from retinue.cli.output import remark


def download() -> None:
    """Fetch the embedded model now, to work offline later."""
    from retinue.embedded.files import model_folder
    from retinue.settings import read_settings

    remark(f"The embedded model is in {model_folder(read_settings().retinue_embedded_model)}")
