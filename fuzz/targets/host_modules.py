"""A Python module that is read and not run: whatever it holds, it gives a library."""

from pathlib import Path

from runa_core.image.code.hosts import native_modules
from runa_core.workspace.host_stubs import HostStubs
from runa_core.workspace.manifest import Manifest

_FOLDER = Path(__file__).parent


def seeds() -> list[bytes]:
    return [
        b"from runa_core.host import expose as give\nfrom .shop import *\nfrom ..a import c as d\n"
        b'@give(name="cost", module="till", **more)\nasync def price(item, n=1, *rest): "Price."\n',
        b"import runa_core.host as h\n@h.expose\n@cached\ndef f(a, /, b): ...\ng = f\nglobals()\n",
    ]


def check(data: bytes) -> None:
    def read(file: Path) -> str | None:
        assert file.resolve().is_relative_to(_FOLDER.resolve())
        return data.decode(errors="ignore") if file.stem == "shop" else None

    stubs = HostStubs(Manifest(_FOLDER, (_FOLDER / "shop.py",)), read)
    assert stubs.open <= {module.name for module in stubs.modules}
    native_modules(stubs.modules, lambda module, function: lambda: None)
