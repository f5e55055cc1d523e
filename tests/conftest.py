import os

# Both are read once, when their libraries are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["SCIPY_ARRAY_API"] = "1"

import pytest
from hypothesis import HealthCheck, settings

from .routes import ROUTES

settings.register_profile(
    "quick",
    max_examples=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=300)
settings.load_profile("quick")


@pytest.fixture(params=ROUTES, ids=lambda route: route.__name__)
def route(request):
    """Each way to run a function on NumPy arrays: `route(fn, *arrays)`."""
    return request.param
