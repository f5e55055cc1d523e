"""A lock for the package's shared tables."""

import os
import threading

#: Held only briefly. A fork waits for it, so that no child inherits it from another thread.
TABLES = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=TABLES.acquire, after_in_parent=TABLES.release, after_in_child=TABLES.release
    )
