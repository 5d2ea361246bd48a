"""Under test/Loader, a script can stall the device or have a Vulkan call fail."""

import os

from checkout import TOOLS

LIBRARIES = [str(TOOLS.parent / "test" / "Loader"), os.environ.get("LD_LIBRARY_PATH")]
UNDER_LOADER = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, LIBRARIES))}
LOADER = """
import ctypes
loader = ctypes.CDLL("libvulkan.so.1")
"""
