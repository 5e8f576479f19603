"""From bytes to text. No detector can tell legacy encodings apart from a few names, so its guess is not trusted."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from wayvane.errors import Invalid
from wayvane.ingest.files import BLOCK, NOT_A_TABLE, File
from wayvane.ingest.options import ReadOptions, choice
from wayvane.ingest.sheets import Sheet

UNICODE, LIKELY = ["utf_8", "utf_16"], ["gb18030", "cp1252"]
OFFERED = ["gb18030", "big5", "shift_jis", "euc_kr", "cp1252", "cp1250", "cp1251"]


def encoding_of(file: File, usual: str | None, options: ReadOptions) -> str:
    from charset_normalizer import from_bytes

    with file.path.open("rb") as stream:
        start = stream.read(1000)
        stream.seek(0)
        # Plain lines would only drown the evidence. UTF-16 shows in its first bytes.
        blocks = (
            block for block in iter(lambda: stream.read(BLOCK) + stream.readline(BLOCK), b"") if not block.isascii()
        )
        lines = next(blocks, b"").splitlines(keepends=True)
    sample = start if b"\0" in start else b"".join(line for line in lines if not line.isascii())
    matches = from_bytes(sample, cp_isolation=UNICODE + ([usual] if usual else LIKELY), threshold=1)
    match = next((each for each in matches if "utf_8" in each.could_be_from_charset), matches.best())
    if match is None:
        raise Invalid(f"{file.name} {NOT_A_TABLE}, or needs its encoding named: {options.spell('encoding', 'NAME')}.")
    return match.encoding


def as_utf8(file: File, encoding: str, scratch: Path, options: ReadOptions) -> Path:
    try:
        with (
            file.path.open(encoding=encoding, newline="") as text,
            tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=scratch, delete=False) as copy,
        ):
            shutil.copyfileobj(text, copy)
    except (ValueError, LookupError) as error:
        how = options.spell("encoding", "NAME")
        raise Invalid(f"{file.name} cannot be read as {encoding} ({error}). Name its encoding with {how}.") from None
    return Path(copy.name)


def confirm_guess(sheet: Sheet, headers: Iterable[str], names: Iterable[str | None], options: ReadOptions) -> None:
    """A guess stands if a known Chinese header reads rightly in it, or if no name to be stored depends on it."""
    name = next((name for name in names if name and not name.isascii()), None)
    if name and not re.search("[\u4e00-\u9fff]", "".join(headers)):
        readings = {encoding: name.encode(sheet.encoding or "").decode(encoding, "replace") for encoding in OFFERED}
        readings = {encoding: text[:80] for encoding, text in readings.items() if "\ufffd" not in text}
        ways = ", ".join(f"{text!r} with {options.spell('encoding', encoding)}" for encoding, text in readings.items())
        raise Invalid(
            f"{sheet.name} is not in UTF-8, and nothing in it confirms an encoding. One of its names reads {ways}. "
            "Name the right one, or set WAYVANE_ENCODING once for all files.",
            choices=[choice("encoding", encoding, text) for encoding, text in readings.items()],
        )
