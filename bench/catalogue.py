"""Every row, by the section that it belongs to and by name."""

from .products import PRODUCTS
from .workloads import WORKLOADS

SECTION_ROWS = {"rows": WORKLOADS, "products": PRODUCTS}
ROWS = WORKLOADS | PRODUCTS
