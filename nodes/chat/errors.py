"""A provider's failures, each as one line that names the setting to fix."""

from langchain_core import exceptions
from langchain_core.exceptions import ContextOverflowError

from retinue.nodes.spec.errors import ModelError, ModelSetupError, one_line


class UnparsedCallError(ModelError):
    """The provider threw away a malformed tool call in place of returning it."""


def explained(error: exceptions.ModelError) -> ModelError:
    match error:
        case ContextOverflowError():
            return ModelError(
                "The request is too long for the model, even trimmed. Send less, or use a model with a longer context."
            )
        case exceptions.ModelAuthenticationError() | exceptions.ModelPermissionDeniedError():
            return ModelSetupError("The model's provider refused the key. Check its setting, such as OPENAI_API_KEY.")
        case exceptions.ModelNotFoundError():
            return ModelSetupError("The provider has no model of that name. Check RETINUE_MODEL.")
        case exceptions.ModelConnectionError():
            return ModelSetupError("The model's provider cannot be reached. Check the network and its base URL.")
    return ModelError(f"The model's provider failed: {one_line(error).rstrip('.')}. Try again, or check RETINUE_MODEL.")
