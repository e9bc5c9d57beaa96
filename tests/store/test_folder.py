"""Sources as files."""

import pytest

from runa_core.image import Sources
from runa_core.store import SourceFolder
from tests.support.images import refused


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "my sourcés"
    root.mkdir()
    return root


@pytest.fixture
def sources(root):
    return Sources(SourceFolder(root))


def test_a_text_is_kept_byte_for_byte(root, sources):
    text = "\ufeff// é\r\nfn f() {}\r\n"
    sources.save("a b/ü", text)
    assert (root / "a b" / "ü.rn").read_bytes() == text.encode()
    assert Sources(SourceFolder(root)).read("a b/ü").text == text


def test_an_edit_on_disk_is_a_save_like_any_other(root, sources):
    first = sources.save("a", "one")
    sources.commit("a")
    (root / "a.rn").write_text("two")
    with refused("source_conflict"):
        sources.save("a", "three", first.source_id)
    (root / "a.rn").unlink()
    assert sources.list() == []
    assert sources.rollback("a", "1") == first


def test_only_readable_sources_are_listed(root, sources):
    for name in ["ok.rn", ".hidden.rn", "notes.txt", "a.rn~", "twice.rn.rn"]:
        (root / name).write_text("")
    (root / "folder.rn").mkdir()
    (root / "wide.rn").write_text("fn f() {}", encoding="utf-16")
    (root / "huge.rn").write_text(" " * 2**20 + " ")
    assert [source.path for source in sources.list()] == ["ok"]
    for path, cause in [("wide", "UTF-16"), ("huge", "1 MiB")]:
        with refused("storage_error", cause):
            sources.read(path)
        sources.delete(path)
        assert sources.find(path) is None


def test_a_name_in_another_unicode_form_is_pointed_out(root, sources):
    (root / "cafe\u0301.rn").write_text("")
    if not (root / "caf\u00e9.rn").exists():  # Some file systems take one for the other.
        with refused("unknown_source", "another Unicode form"):
            sources.read("caf\u00e9")


def test_a_suffix_in_capitals_is_pointed_out(root, sources):
    (root / "Greeter.RN").write_text("")
    if not (root / "Greeter.rn").exists():  # Some file systems take one for the other.
        with refused("unknown_source", "in lower case"):
            sources.read("Greeter")


def test_no_link_leads_out_of_the_folder(root, sources, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.rn").write_text("secret")
    (root / "file.rn").symlink_to(outside / "secret.rn")
    (root / "dangling.rn").symlink_to(outside / "new.rn")
    (root / "folder").symlink_to(outside, target_is_directory=True)
    sources.save("inside", "text")
    for attempt in [
        lambda: sources.read("file"),
        lambda: sources.read("folder/secret"),
        lambda: sources.save("file", "x"),
        lambda: sources.save("dangling", "x"),
        lambda: sources.save("folder/new/deep", "x"),
        lambda: sources.rename("inside", "folder/moved"),
        lambda: sources.delete("folder/secret"),
    ]:
        with refused("invalid_path", "leads out of"):
            attempt()
    assert [source.path for source in sources.list()] == ["inside"]
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [
        ("secret.rn", "secret")
    ]


def test_a_rename_leaves_no_empty_folders(root, sources):
    sources.save("a/b/c", "text")
    sources.rename("a/b/c", "d/e")
    assert sorted(file.name for file in root.rglob("*")) == ["d", "e.rn"]


def test_files_map_to_paths(root):
    folder = SourceFolder(root)
    assert folder.path_of(folder.file_of("a/b")) == "a/b"
    assert [folder.path_of(root / name) for name in ["../x.rn", ".a.rn", "a.txt"]] == [None] * 3
