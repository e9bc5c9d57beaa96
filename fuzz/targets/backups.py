"""A backup: it is refused, or else unpacks inside its folder."""

import io
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from runa_core.errors import ImageError
from runa_core.store import Store
from runa_core.store.backup import unpack_backup


@cache
def seeds() -> list[bytes]:
    deflated, plain = io.BytesIO(), io.BytesIO()
    with tempfile.TemporaryDirectory() as root:
        store = Store.open(root, persist=True)
        image = store.load_image()
        image.sources.save("é/a", "pub fn handle(ctx, msg) {}")
        image.mail.send(image.control.spawn("é/a"), "hello")
        store.flush()
        store.back_up(deflated)
        store.close()
    with zipfile.ZipFile(deflated) as old, zipfile.ZipFile(plain, "w") as new:
        for name in old.namelist():
            new.writestr(f"copy/{name}", b"" if name == "image.db" else old.read(name))
    return [deflated.getvalue(), plain.getvalue()]


def check(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "inner")
        folder.mkdir()
        with suppress(ImageError):
            unpack_backup(io.BytesIO(data), folder)
        assert list(Path(root).iterdir()) == [folder]
