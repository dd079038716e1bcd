"""The text of saved mail, and of what is attached to it."""

import email
import email.policy
import re
from collections.abc import Callable, Iterator
from email.message import MIMEPart

from react_cli.files.documents.document import Document, Unreadable
from react_cli.files.documents.markup import html_text
from react_cli.files.text import decode, unix_lines

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_NEXT_MESSAGE = re.compile(rb"^From \S+ +\w{3} \w{3} .*\d{4}.*\n", re.MULTILINE)


def read_mail(data: bytes, name: str, read_attached: Callable[[bytes, str], Document]) -> Document:
    """One message, or a mailbox of them."""
    blocks: list[str] = []
    notes: list[str] = []
    for raw in filter(None, _NEXT_MESSAGE.split(data) if data.startswith(b"From ") else [data]):
        try:
            parts = list(_parts(email.message_from_bytes(raw, policy=email.policy.default)))
        except (ValueError, LookupError, AttributeError, RecursionError):
            raise Unreadable(name, "damaged", "Save the message again.") from None
        for part in parts:
            if isinstance(part, str):
                blocks.append(part)
                continue
            try:
                attached = read_attached(*part)
            except Unreadable as error:
                notes.append(f"{part[1]}, attached to {name}, is {error.why}, and was left out.")
            else:
                blocks.append(f"Attachment {part[1]}:\n{attached.text}")
                notes += [*attached.left_out, *attached.assumed]
    return Document(["\n\n".join(block.strip() for block in blocks)], notes)


def _parts(part: MIMEPart) -> Iterator[str | tuple[bytes, str]]:
    """Text, and the bytes and name of each attachment."""
    if headers := [f"{header}: {part[header]}" for header in _HEADERS if header in part]:
        yield decode("\n".join(headers).encode(errors="surrogateescape"))
    kind = part.get_content_type()
    if kind == "multipart/alternative" and (body := part.get_body(("plain", "html"))):
        # Some senders leave the plain form empty.
        is_empty = not str(body.get_payload()).strip()
        yield from _parts(part.get_body(("html",)) or body if is_empty else body)
    elif part.is_multipart():
        for inner in part.get_payload():
            assert isinstance(inner, MIMEPart)
            yield from _parts(inner)
    elif isinstance(content := part.get_payload(decode=True), bytes):
        if part.get_filename() or not kind.startswith("text/"):
            yield content, part.get_filename() or kind
        else:
            text = unix_lines(decode(content, part.get_content_charset()))
            yield html_text(text) if kind == "text/html" else text
