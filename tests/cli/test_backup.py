"""`runa backup` and `runa restore`, with files as people save them."""

import gzip
import io
import json
import shutil
import zipfile

import pytest

import runa_ws
from runa_cli.main import run_command
from runa_core.store import Store
from runa_core.values import to_python
from tests.protocol.programs import ADDER, MULTIPLIER
from tests.support.server import project, run_runa, serve

SOURCES = {"adder": ADDER, "lib/café au lait": "// é\r\n"}
SPINNING = "pub fn handle(ctx, msg) { ctx.state += 1; ctx.send(ctx.me, ()); }"


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """The bytes of a backup that was made while the image was busy."""
    root = project(tmp_path_factory.mktemp("live"), SOURCES | {"busy": SPINNING})
    with serve(root, "--run") as server, runa_ws.connect(server.address) as image:
        image.send(image.spawn("busy", 0), None)
        image.ask(image.spawn("adder", 40, name="a"), 2)
        assert server.runa("backup", ".", cwd=root).stderr.startswith("error: cannot write .")
        assert server.runa("backup", root / "my backup").returncode == 0
    assert (root / "my backup").stat().st_mode & 0o777 == 0o600
    return (root / "my backup").read_bytes()


def restore(data, tmp_path):
    (tmp_path / "backup").write_bytes(data)
    return run_command(["restore", str(tmp_path / "backup"), str(tmp_path / "projèct")])


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and file.name != ".gitignore")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


def rezipped(data, rename=str, changed=(), method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w", method) as new:
        entries = {rename(name): old.read(name) for name in old.namelist()} | dict(changed)
        for name, content in entries.items():
            if content is not None:
                new.writestr(name, content)
    return packed.getvalue()


def changing(name, content):
    return lambda data: rezipped(data, changed={name: content})


def by_finder(data):
    extras = {"__MACOSX/copy/._backup.json": b"", "copy/.DS_Store": b"", "copy/source/._a.rn": b""}
    data = bytearray(rezipped(data, "copy/{}".format, extras))
    for signature, flags in ((b"PK\3\4", 7), (b"PK\1\2", 9)):  # names are not marked as UTF-8
        at = -1
        while (at := data.find(signature, at + 1)) >= 0:
            data[at + flags] = 0
    return bytes(data)


@pytest.mark.parametrize(
    "save",
    [bytes, by_finder, lambda data: rezipped(data, lambda name: name.replace("/", "\\"))],
    ids=["as written", "by Finder", "by PowerShell"],
)
def test_a_backup_restores_into_a_new_folder(backup, tmp_path, save):
    assert restore(save(backup), tmp_path) == 0
    store = Store.open(tmp_path / "projèct", persist=True)
    image = store.load_image()
    store.close()
    assert (to_python(image.actor("a").state), len(image.actors)) == (42, 2)
    expected = {
        f"{path}.rn": text.encode() for path, text in (SOURCES | {"busy": SPINNING}).items()
    }
    assert files(tmp_path / "projèct/source") == expected


def test_restoring_sets_aside_the_store_its_log_and_the_sources(backup, tmp_path, capsys):
    root = project(tmp_path / "projèct", {"adder": MULTIPLIER, "later": ADDER})
    (root / "source/notes.txt").write_text("stays")
    with serve(root, "--run") as server, runa_ws.connect(server.address) as image:
        image.spawn("adder", 7, name="a")
        assert (restore(backup, tmp_path), "is being served" in capsys.readouterr().err) == (
            1,
            True,
        )
        server.process.kill()
    before = files(root)
    assert restore(backup, tmp_path) == 0
    [aside] = root.glob(".runa/replaced-*")
    printed = capsys.readouterr().out
    assert str(aside) in printed and "new ids" in printed
    replaced = [".runa/image.db", ".runa/image.db-wal", "source/adder.rn", "source/later.rn"]
    assert {name: before[name] for name in replaced}.items() <= files(aside).items()
    assert (root / "source/notes.txt").exists() and not (root / "source/later.rn").exists()
    for folder, state in ((root, 42), (aside, 7)):
        with serve(folder) as server:
            assert server.json("inspect", "a")["state"] == state


def claiming_a_terabyte(data):
    packed = io.BytesIO(data)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("source/big.rn", b"")
        archive.getinfo("source/big.rn").file_size = 2**40
    return packed.getvalue()


def with_a_flipped_byte_in_the_store(data):
    store = zipfile.ZipFile(io.BytesIO(data)).read("image.db")
    return rezipped(data, changed={"image.db": store.replace(b'"handled"', b'"handles"')})


NEWER = json.dumps({"format": "runa-backup", "version": 2})


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda data: b"", "no backup"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b"\n", b"\r\n"), "damaged"),
        (gzip.compress, "no backup"),
        (lambda data: rezipped(data, method=zipfile.ZIP_BZIP2), "zip it again"),
        (changing("backup.json", None), "has no backup.json"),
        (changing("backup.json", NEWER), "upgrade Runa"),
        (changing("backup.json", "[" * 4000), "damaged"),
        (changing("image.db", None), "has no image.db"),
        (changing("image.db", b""), "image.db is empty"),
        (changing("image.db", b"text" * 999), "its image.db is damaged"),
        (with_a_flipped_byte_in_the_store, "a checksum does not match"),
        (changing("source/../../outside.rn", b""), "not a source path"),
        (claiming_a_terabyte, "at most 16 GiB"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(backup, tmp_path, capsys, save, cause):
    before = files(project(tmp_path / "projèct", {"mine": ADDER}))
    assert restore(save(backup), tmp_path) == 1
    assert cause in capsys.readouterr().err
    (tmp_path / "backup").unlink()
    assert not (tmp_path / "projèct/.runa").exists()
    assert files(tmp_path) == {f"projèct/{name}": data for name, data in before.items()}


@pytest.mark.parametrize("link", [".runa", "source", "source/lib"])
def test_a_restore_follows_no_link_out_of_the_project(backup, tmp_path, capsys, link):
    root, outside = project(tmp_path / "projèct", {}), tmp_path / "outside"
    outside.mkdir()
    shutil.rmtree(root / link, ignore_errors=True)
    (root / link).symlink_to(outside)
    assert (restore(backup, tmp_path), list(outside.iterdir())) == (1, [])
    assert "a link leads out" in capsys.readouterr().err


def test_a_throwaway_image_has_no_backup_and_spoils_no_older_one(tmp_path):
    (tmp_path / "old").write_text("kept")
    with serve(tmp_path, "--no-persist"):
        done = run_runa("backup", "old", cwd=tmp_path)
        assert "stores no actors" in done.stderr
    assert (tmp_path / "old").read_text() == "kept"
