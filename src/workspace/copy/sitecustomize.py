"""Has Python import from the scratch copy what an editable install finds in the work tree."""

import importlib
import os
import sys


def _moved(path: str) -> str:
    original = os.environ.get("TRUEKILL_ORIGINAL", os.devnull)
    real = os.path.realpath(path)
    if real != original and not real.startswith(original + os.sep):
        return path
    copied = os.environ["TRUEKILL_COPY"] + real[len(original) :]
    is_outside = not real.startswith(os.environ["TRUEKILL_COPY"])
    return copied if is_outside and os.path.exists(os.path.dirname(copied)) else path


def _redirect() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [_moved(path) for path in sys.path if path != here]
    for name, module in list(sys.modules.items()):
        # setuptools keeps the packages of a flat layout in a finder of its own.
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({key: _moved(path) for key, path in module.MAPPING.items()})


def _hand_over() -> None:
    """Runs the sitecustomize that this one hides, if there is one."""
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


_redirect()
_hand_over()
