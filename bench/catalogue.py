"""Every row, by the section that it belongs to and by name."""

from .linalg import LINALG
from .plain import PLAIN_ROWS
from .products import PRODUCTS
from .scatters import SCATTERS
from .sorts import SORTS
from .transforms import TRANSFORMS
from .workloads import WORKLOADS

PROGRAMS = SORTS | SCATTERS | TRANSFORMS | LINALG | PLAIN_ROWS
# These sections have a target for each row.
TIMED_SECTIONS = {"products": PRODUCTS, "programs": PROGRAMS}
SECTION_ROWS = {"rows": WORKLOADS} | TIMED_SECTIONS
ROWS = WORKLOADS | PRODUCTS | PROGRAMS
