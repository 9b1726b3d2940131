"""What a build with AddressSanitizer cannot do."""

import pytest
from harness import BIN

SANITIZED = b"__asan_init" in (BIN / "tbe-layout").read_bytes()
# LeakSanitizer cannot run under strace.
STRACE = ["strace", "-E", "ASAN_OPTIONS=detect_leaks=0"]

loads_host_device = pytest.mark.skipif(
    SANITIZED, reason="unsupported: Python cannot load a sanitized library"
)
