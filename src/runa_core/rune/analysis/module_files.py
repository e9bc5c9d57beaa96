"""Which file holds which module.

A `mod` line looks beside the root file. `lib::NAME` looks in the folder `lib` of the source root,
which is given as a prefix of file names: empty, or with a final slash.
"""

LIB = "lib"


def module_candidates(root_name: str, module_path: str) -> tuple[str, str]:
    """The names of the files that may hold a module, in the order that they are tried."""
    folder = root_name[: max(root_name.rfind("/"), root_name.rfind("\\")) + 1]
    base = folder + module_path.replace("::", "/")
    return f"{base}/mod.rn", f"{base}.rn"


def lib_name(file_name: str, source_root: str) -> str | None:
    """`NAME`, if the file is the one that holds `lib::NAME`."""
    inside = file_name.removeprefix(f"{source_root}{LIB}/")
    name = inside.removesuffix(".rn").removesuffix("/mod")
    return name if inside != file_name and name.isidentifier() and name != "mod" else None
