"""No test may reach an image that the developer's shell points at."""

import os

os.environ.pop("RUNA_ADDRESS", None)
