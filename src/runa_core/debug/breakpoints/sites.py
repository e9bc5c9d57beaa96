"""Arming sites: a site is the start of an instruction, and calls the debugger while armed."""

from collections.abc import Iterable

from runa_core.rune.vm.sites import Location, Site


def line_of(location: Location) -> int:
    return location.function.source.line_of(location.start)


class ArmedSites:
    """A set of sites that one owner has armed."""

    def __init__(self, sites: Iterable[Site] = ()) -> None:
        self.sites: set[Site] = set()
        self.replace(sites)

    def replace(self, sites: Iterable[Site]) -> None:
        wanted = set(sites)
        for site in self.sites - wanted:
            site.disarm()
        for site in wanted - self.sites:
            site.arm()
        self.sites = wanted

    def clear(self) -> None:
        self.replace(())
