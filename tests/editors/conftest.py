import os
import sysconfig

import pytest


@pytest.fixture
def environment(tmp_path):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    return inherited | {"PATH": path, "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
