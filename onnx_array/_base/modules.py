"""Telling the user's own code from that of libraries."""

import sys
import sysconfig

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def package_of(module: str) -> str:
    """The top-level package of the module with this name."""
    return module.partition(".")[0]


def is_users(module: str) -> bool:
    """Whether the module with this name is neither ours, Python's nor installed."""
    package = package_of(module)
    if package == "onnx_array" or package in sys.stdlib_module_names:
        return False
    return not (getattr(sys.modules.get(module), "__file__", None) or "").startswith(_INSTALLED)
