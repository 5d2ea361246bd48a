"""Steps that sort, search and count."""

from ..reference import BFLOAT16, require
from ..writer import Writer


class OrderingSteps(Writer):
    def sort(self, x):
        name = self.pick(["sort", "argsort"])
        return self.let(f"xp.{name}({x}, {self.axis(x)[0]}, descending={self.chance(0.3)})")

    def lexsort(self, x):
        keys = [x, *(self.factor(x, self.values[x].shape) for _ in range(self.between(0, 2)))]
        return self.let(f"xp.lexsort([{', '.join(keys)}], {self.axis(x)[0]})")

    def order_statistic(self, x):
        """Only what NumPy's answer settles, and no rounding can change."""
        value, (axis, size) = self.values[x], self.axis(x)
        require(size and value.dtype != BFLOAT16)
        k, name = self.between(-size, size - 1), self.pick(["partition", "median", "quantile"])
        if name == "partition":
            at = f"xp.take_along_axis({x}, xp.argpartition({x}, {k}, {axis}), {axis})"
            parted = self.pick([at, f"xp.partition({x}, {k}, {axis})"])
            return self.let(f"xp.take({parted}, [{k}], {axis})")
        require(value.dtype.kind != "c")
        if name == "median":
            return self.let(f"xp.median({x}, {axis}, keepdims={self.chance(0.3)})")
        method = self.pick(["linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf"])
        name, whole = self.pick([("quantile", 1), ("percentile", 100)])
        shares = [whole * self.between(0, 8) / 8 for _ in range(self.between(1, 3))]
        return self.let(f"xp.{name}({x}, {self.pick([shares, shares[0]])}, {axis}, {method=})")

    def histogram(self, x):
        require(self.values[x].dtype.kind in "iuf")
        bins = self.pick([f"{self.pick([1, 8, 64])}, (-4.0, 4.0)", "[-2.0, 0.0, 0.5, 3.0]"])
        if self.chance(0.3):
            bins += f", weights={self.indices(self.values[x].shape or (1,), 5)}"
        return self.let(f"xp.histogram({x}, {bins})[0]")

    def search(self, x):
        line = self.let(f"xp.sort({self.factor(x, (self.size(self.budget),))}, 0)")
        return self.let(f"xp.searchsorted({line}, {x}, {self.pick(['left', 'right'])!r})")

    def membership(self, x):
        return self.let(f"xp.isin({x}, {self.factor(x, (self.size(self.budget),))})")
