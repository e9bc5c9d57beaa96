"""A bundle is a program as plain data: all that is needed to compile it again, anywhere."""

from collections.abc import Iterable

from attrs import frozen

from runa_core.image.code.hosts import HostModule
from runa_core.image.code.sources import Source, source_id


@frozen(eq=False)
class Bundle:
    sources: dict[str, Source]
    """By path, the root first."""
    hosts: tuple[HostModule, ...]
    id: str
    """The same for the same texts, wherever they lie."""
    key: str
    """The same only for the same texts at the same paths, with the same host functions."""

    @classmethod
    def of(cls, sources: Iterable[Source], hosts: tuple[HostModule, ...]) -> "Bundle":
        by_path = {source.path: source for source in sources}
        texts = source_id(" ".join(source.source_id for source in by_path.values()))
        return cls(by_path, hosts, texts, source_id(repr([texts, *by_path, hosts])))

    @property
    def root(self) -> Source:
        return next(iter(self.sources.values()))
