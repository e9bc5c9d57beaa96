"""`python -m fuzz [--seconds N] [--runs N] [TARGET...]`: fuzz each target in turn.

What was learnt stays in `.tools/fuzz/TARGET/corpus` for the next run, and a finding is saved beside
it. `python -m fuzz.engine TARGET FILE` runs that one input again.
"""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from fuzz.targets import NAMES

_ROOT = Path(__file__).parent.parent
_LIMITS = ("-max_len=4096", "-timeout=20", "-rss_limit_mb=1024")


def _survives(name: str, seconds: int, runs: int) -> bool:
    folder = _ROOT / ".tools" / "fuzz" / name
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(import_module(f"fuzz.targets.{name}").seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    end = (f"-max_total_time={seconds}", f"-runs={runs}")
    options = (*_LIMITS, *end, f"-artifact_prefix={folder}/")
    command = [sys.executable, "-m", "fuzz.engine", name, *options, str(corpus)]
    done = subprocess.run(command, cwd=_ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    lines = done.stdout.decode(errors="replace").splitlines()
    report = [line for line in lines if not line.startswith(("#", "INFO:"))]
    print(f"{name}:", *report[-60 if done.returncode else -1 :], sep="\n  ", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(NAMES))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--runs", type=int, default=1_000_000, help="at most, for each target")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(NAMES):
        parser.error(f"no target is called {', '.join(unknown)}; there are {', '.join(NAMES)}")
    names = options.targets or NAMES
    failed = [name for name in names if not _survives(name, options.seconds, options.runs)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
