"""The files that tools may read: those inside the working folder, less the secret ones."""

import re
from pathlib import Path

from react_cli.errors import ConfigError, ToolError
from react_cli.files.documents.pdf import pdf_pages
from react_cli.files.storage import folder
from react_cli.files.text import read_bytes, read_text

SECRET_NAME = re.compile(
    r"\.env(?!\.(?:example|sample|template)$)(?:rc|[._-].*)?|.*\.env"
    r"|.*\.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519).*"
    r"|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|\.?mcp\.json"
    r"|(?:credentials|secrets?|service.account.*|client.secret.*)\.(?:json|ya?ml|toml)|credentials"
    r"|\.(?:ssh|aws|gnupg|kube|docker|git|azure)",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[\w+/:-]{9}")


def resolve(path: str) -> Path:
    root = Path.cwd().resolve()
    named = Path(path.strip()).expanduser()
    real = (root / named).resolve()
    if not real.is_relative_to(root):
        raise ToolError(f"{path} is outside the working folder, so it cannot be read.")
    is_ours = real.parent == folder("data").resolve() and real.name.startswith("history.db")
    if is_ours or any(map(SECRET_NAME.fullmatch, (named.name, *real.relative_to(root).parts))):
        raise ToolError(f"{path} may hold secrets, so it cannot be read.")
    if not (real.is_file() or real.is_dir()):
        near = listing(real.parent if real.parent.is_dir() else root, 30)
        raise ToolError(f"There is no file {path}. That folder holds: {near}")
    return real


def listing(directory: Path, most: int) -> str:
    names = [p.name + "/" * p.is_dir() for p in sorted(directory.iterdir())]
    shown = [name for name in names if not SECRET_NAME.fullmatch(name.rstrip("/"))]
    return ", ".join(shown[:most]) + ", …" * (len(shown) > most) or "nothing"


def pages_of(file: Path) -> list[str]:
    """A PDF's pages, or a text file as one page."""
    try:
        is_pdf = file.suffix.lower() == ".pdf"
        pages = pdf_pages(read_bytes(file, 50)) if is_pdf else [read_text(file, 20)]
    except ConfigError as error:
        raise ToolError(str(error)) from None
    if any(map(_PRIVATE_KEY.search, pages)):
        raise ToolError(f"{file.name} holds a private key, so it cannot be read.")
    return pages
