"""Who is asking: a JWT that is signed with the server's secret, and nothing else."""

import secrets
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import jwt
from filelock import FileLock

from retinue.checkpoints.files import create_private
from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.plain_json import encodable
from retinue.settings import read_settings
from retinue.web.settings import read_web_settings

ALGORITHM = "HS256"
LONGEST_USER_ID = 320

Role = Literal["customer", "staff"]


@dataclass(frozen=True)
class Identity:
    user_id: str
    role: Role


def issue(secret: str, user_id: str, role: Role, seconds: float) -> str:
    claims = {"sub": _user_id(user_id), "exp": int(time.time() + seconds)}
    with warnings.catch_warnings(action="ignore", category=jwt.InsecureKeyLengthWarning):  # The server says so itself.
        return jwt.encode(claims | ({"role": role} if role == "staff" else {}), secret, ALGORITHM)


def verify(secret: str, token: str) -> Identity:
    """`iat` is not checked, since the clock of the shop's site may be a second ahead."""
    try:
        claims = jwt.decode(
            token, secret, [ALGORITHM], options={"require": ["sub", "exp"], "verify_sub": False, "verify_iat": False}
        )
    except jwt.ExpiredSignatureError:
        raise InputError("The token has expired.") from None
    except jwt.MissingRequiredClaimError as error:
        raise InputError(f"The token has no {error.claim}.") from None
    except jwt.InvalidAudienceError:
        raise InputError("The token has an aud, so it is meant for another service.") from None
    except (jwt.InvalidTokenError, OverflowError, TypeError):
        raise InputError(f"The token is not valid. Sign it with RETINUE_SECRET, by {ALGORITHM}.") from None
    return Identity(_user_id(claims["sub"]), "staff" if claims.get("role") == "staff" else "customer")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def secret_in_use() -> str:
    """A server on loopback needs none to be set."""
    secret = read_web_settings().secret
    return secret.get_secret_value() if secret else kept_secret(read_settings().retinue_home)


def kept_secret(folder: Path) -> str:
    """Made on first use, and kept so that all workers share it and tokens outlast a restart."""
    file = folder.expanduser() / "secret"
    create_private(file)
    with FileLock(f"{file}.lock"):
        if not file.read_text(encoding="ascii").strip():
            file.write_text(new_secret(), encoding="ascii")
        return file.read_text(encoding="ascii").strip()


def _user_id(subject: object) -> str:
    """Many shops number their customers."""
    text = str(subject) if type(subject) in (str, int) else ""
    if not text.strip() or len(text) > LONGEST_USER_ID or "\0" in text or encodable(text) != text:
        raise InputError(f"A token's sub must be a user's id, of 1 to {LONGEST_USER_ID} characters.")
    return text
