"""Written as sitecustomize.py, so that every Python process of a job starts the runtime."""

import os
import sys

import truekill_runtime

truekill_runtime.start()

# The suite is to find its own search path, and any sitecustomize that this one hides.
sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _this)
