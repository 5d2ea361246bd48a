"""What `test_numpy_calls` holds against NumPy: calls on these arrays, in the namespace `xp`."""

import numpy as np
from oracle import sample

nan, inf = np.nan, np.inf

ARRAYS = {
    "v": np.array([3.0, -1.5, 0.0, 2.0, 7.5]),
    "w": np.array([1.0, 2.0, 4.0, 4.5, 8.0]),
    "m": sample((3, 4), "f8"),
    "t": sample((2, 3, 4), "f8", 1),
    "h": np.array([[1.0, nan, -2.0, 5.0], [nan, nan, nan, nan], [4.0, 0.5, nan, nan]]),
    "odd": np.array([nan, inf, -inf, 0.0, -0.0, -27.0, 1e300, 0.1]),
    "f": np.float32([1.5, -0.25, 1e30, 0]),
    "z": np.array([1 + 2j, -3, 0.5j]),
    "i": np.array([2, 0, 1, 2, 0]),
    "k": sample((3, 4), "i8", 2),
    "b": np.array([True, False, True, True, False]),
    "p": sample((3, 4), "?", 3),
}

# NumPy hands these to us when it sees our arrays.
DISPATCHED = """
xp.add(v, w, out=w, where=b)
xp.divide(v, i, out=xp.zeros_like(v), where=i != 0)
xp.sqrt(i, dtype="f4"), xp.less(v, 1, dtype=bool), xp.add(b, b, dtype=int)
xp.multiply(v, 2.5, out=i, casting="unsafe")
xp.angle(z, deg=True), xp.angle(z, True)
xp.add.reduce(m), xp.multiply.reduce(k, 1, keepdims=True), xp.maximum.reduce(m, (0, 1), initial=9)
xp.logical_and.reduce(m), xp.logical_or.reduce(p, 1), xp.logical_xor.reduce(p), xp.fmax.reduce(h)
xp.bitwise_or.reduce(k), xp.bitwise_and.reduce(k, where=p)
xp.add.accumulate(m), xp.maximum.accumulate(v), xp.logical_xor.accumulate(b)
xp.add.reduceat(v, i), xp.add.reduceat(t, [0, 3, 1], -1), xp.add.reduceat(b, [0, 2, 3])
xp.maximum.reduceat(h, [1, 2], 1), xp.logical_or.reduceat(m, [0]), xp.add.reduceat(v, i[:0])
xp.multiply.reduceat(k, [0, 1, 0], dtype="f8", out=m)
xp.subtract.outer(v, m), xp.equal.outer(i, i), xp.add.outer(2, i)
xp.add.at(v, i, w), xp.subtract.at(v, i, w)
xp.logaddexp.reduce(m, 1, keepdims=True), xp.logaddexp.reduce(m[:0]), xp.logaddexp.accumulate(v)
xp.bitwise_xor.reduce(k, None, initial=8, where=p), xp.fmax.accumulate(h, 1, out=m)
xp.divmod(v, 2, v, w), xp.modf(m, out=(None, m), order="C", subok=False)
xp.clip(i, 0.5, 1, out=w, where=b, dtype=float)
xp.matmul(t, m, axes=[(1, 2), (1, 0), (2, 0)]), xp.vecdot(m, k, axis=0, keepdims=True, dtype="f4")
xp.einsum("ij,j->i", m, v[:4], dtype=int, casting="unsafe")
xp.quantile(m, [0, 0.4, 1], 1, method="inverted_cdf", weights=i[:4], keepdims=True)
xp.nanpercentile(h, 50, 0, method="inverted_cdf", weights=m * m + 1)
xp.sum(m, 1, where=p, initial=0.5), xp.prod(v, where=b), k.sum(initial=2)
xp.max(m, 0, where=p, initial=-9), xp.amin(m[:0], 0, initial=3), xp.amax(k)
xp.all(m, 0, where=p), xp.any(m, where=p[0]), xp.sum(m, where=False)
xp.mean(m, 1, where=p), xp.var(m, 1, where=p, ddof=1), xp.std(m, 1, mean=m[:, :1])
xp.fabs(i), xp.deg2rad(v), xp.rad2deg(f), xp.radians(i), xp.degrees(v)
xp.cbrt(odd), xp.cbrt(f)
xp.spacing(odd[[0, 1, 5, 6, 7]]), xp.heaviside(odd, 0.5), xp.fix(v), xp.around(v, 1)
xp.fmin(h, m), xp.fmax(odd, 0.05), xp.fmax(i, 1)
xp.float_power(i, -1), xp.logaddexp2(odd, odd[::-1]), xp.sinc(v)
xp.frexp(odd), xp.frexp(f), xp.modf(odd), xp.divmod(v, 2)
xp.ldexp(odd, 30), xp.ldexp(w * 2.0**-500, i * 700), xp.ldexp(f, -3), xp.ldexp(v, 2**30)
xp.isposinf(odd), xp.isneginf(odd), xp.isposinf(i), xp.isreal(z), xp.iscomplex(z), xp.isreal(v)
xp.nan_to_num(odd), xp.nan_to_num(z * odd[:3], nan=2, neginf=-5), xp.nan_to_num(i)
xp.nan_to_num(odd, copy=False, posinf=4)
xp.isclose(odd, odd * 1.000001), xp.isclose(odd, odd, equal_nan=True), xp.isclose(i, 1, atol=1)
xp.allclose(v, v + 1e-9), xp.allclose(v, w), xp.array_equal(h, h, True), xp.array_equal(v, m)
xp.array_equiv(m[:1], m[0]), xp.array_equiv(m, v), xp.array_equal(i, [2, 0, 1, 2, 0])
xp.nansum(h, 1), xp.nanprod(h, 0), xp.nancumsum(h, 1), xp.nancumprod(h), xp.nansum(i)
xp.nanmin(h, 1), xp.nanmax(h, 1, keepdims=True), xp.nanmax(h, 1, initial=2), xp.nanmin(i)
xp.nanargmin(h, 0), xp.nanargmax(h)
xp.nanmean(h, 1), xp.nanvar(h, 0, ddof=1), xp.nanstd(h, 1), xp.nanmean(k, where=p)
xp.nanmedian(h, 1), xp.nanmedian(h[:, :0], 1)
xp.nanquantile(h, [0.3, 1], 1), xp.nanpercentile(h, 40, 1, method="nearest", keepdims=True)
xp.ptp(m, 0), xp.average(m, 1, returned=True), xp.average(k, 1, w[:4], True, keepdims=True)
xp.average(t, (2, 0), t[:, 0].T ** 2 + 1), xp.average(v, weights=w)
xp.cov(m), xp.cov(v, w, bias=True), xp.cov(m, rowvar=False), xp.cov(z)
xp.cov(v, w, fweights=i, aweights=w), xp.corrcoef(m), xp.corrcoef(v, w)
xp.digitize(v, w), xp.digitize(w, w[::-1], right=True)
xp.atleast_1d(v[0], v), xp.atleast_2d(v), xp.atleast_3d(v[0], v, m, t)
xp.rollaxis(t, 2), xp.rollaxis(t, 0, 3), xp.fliplr(m), xp.flipud(m)
[xp.rot90(t, n, (2, 1)) for n in (0, 1, 2, -1)]
xp.split(m, 2, 1), xp.array_split(v, 3), xp.split(v, [1, 9]), xp.hsplit(v, [2])
xp.vsplit(m, 3), xp.dsplit(t, [1]), xp.hsplit(m, 2)
xp.hstack([v, 1, i]), xp.hstack((m, k)), xp.vstack([m, v[:4]], dtype="f4"), xp.dstack([m, m])
xp.column_stack([v[:3], m]), xp.hstack(m), xp.append(m, v), xp.append(m, m[:1], 0)
xp.concatenate([v, i], dtype=int, casting="unsafe"), xp.stack([v[:4]] * 3, out=m)
xp.block([[m, m[:, :1]], [v]]), xp.block([v, 2]), xp.block([[[v]]])
xp.insert(v, -1, 9), xp.insert(m, 1, [7, 8, 9], 1), xp.insert(m, [1], [[7], [8], [9]], 1)
xp.insert(v, [3, 0, 3], [7, 8, 9]), xp.insert(m, slice(0, 2), 5, 0), xp.insert(m, 12, v)
xp.delete(m, 1, 0), xp.delete(v, [0, -1]), xp.delete(m, slice(1, 3), 1), xp.delete(v, b)
xp.resize(m, (5, 3)), xp.resize(v[:0], 2)
xp.pad(m, ((1, 0), (2, 1)), constant_values=((7, 8), (9, 6)))
xp.pad(k, (2, 1), "mean", stat_length=(2, 3)), xp.pad(m, (0, 2), "linear_ramp", end_values=(1, 5))
xp.reshape(m, (2, 6), order="F"), xp.ravel(m, "F"), m.T.ravel("K"), m.T.flatten("A")
xp.zeros_like(m, shape=3), xp.full_like(i, fill_value=2), xp.copy(m, "F")
xp.take(v, i * 3 - 1, mode="wrap"), xp.take(v, indices=i * 3 - 1, mode="clip")
xp.meshgrid(v, i, sparse=True), xp.linspace(v, w, 3, retstep=True, axis=1)
xp.logspace(v, w, 3, base=2), xp.geomspace(-w, -9, 4), xp.logspace(0, 1, 3, base=w)
xp.diag(v), xp.diag(i, -2), xp.diag(m, 1), xp.diagflat(m[:2, :2], 1), xp.trace(t, 1, 1, 2)
xp.fill_diagonal(m, [7, 8]), xp.fill_diagonal(t.reshape(8, 3), 9, wrap=True)
xp.tril_indices_from(m, 1), xp.triu_indices_from(m.T, -1), xp.diag_indices_from(m[:, :3])
xp.vander(v), xp.vander(i, 3, True), xp.vdot(z, z), xp.cross(m.T, v[:3]), xp.cross(m, k, axis=0)
m[xp.ix_(i, p[0])], xp.argwhere(p), xp.where(p), xp.where(b, v, 0)
xp.unravel_index(i * 5, (3, 4)), xp.unravel_index(i[0], (2, 4), "F")
xp.ravel_multi_index((i, i), (3, 4)), xp.ravel_multi_index((i, i), (2, 2), ("wrap", "clip"), "F")
xp.select([v > 2, v > -1], [i, 0.5], -1), xp.choose(i, [v, w, 9]), i.choose([1, 2], mode="wrap")
xp.extract(p, m)
xp.copyto(m, v[:4], where=p), xp.copyto(i, 2), xp.copyto(k, 2.5, "unsafe")
xp.putmask(m, p, v), xp.place(k, p, [7, 8, 9])
xp.put(m.T, i * 5, v[:2]), v.put(9, 1, "clip")
xp.gradient(k, 2), xp.gradient(v, w, edge_order=2)
xp.ediff1d(m, 1, [2, 3])
xp.trapezoid(m), xp.trapezoid(m, w[:3], axis=0), xp.trapezoid(t, m)
xp.unwrap(v * 2), xp.unwrap(k, period=4, axis=0), xp.unwrap(v, 4, period=3)
xp.interp(v, w, v), xp.interp(odd, w, v, -9, 9), xp.interp(w, w[:3], z)
xp.interp(v, w, v, period=5), xp.interp(v + 0.5, w, odd[1:6])
xp.correlate(v, w[:2]), xp.correlate(w[:2], v, "same"), xp.correlate(z, z[:2], "full")
xp.polyval(v, m), xp.polyval([1, 2], i)
xp.polyadd(v, i[:2]), xp.polysub(i[:2], v), xp.polyder(v, 2)
xp.polyfit(w, v, 1), xp.polyfit(w, v, 1, w=w, cov=True), xp.polyfit(w, v, 1, full=True)[:4]
xp.union1d(i, k), xp.intersect1d(i, i[:2], return_indices=True)
xp.setdiff1d(i, i[:2]), xp.setxor1d(i, k)
xp.packbits(p), xp.packbits(k, 0, "little"), xp.unpackbits(k.astype("u1"), 1, -3)
xp.apply_along_axis(lambda line, n: xp.stack([line, line * n]), 0, m, 2)
xp.shape(m), xp.ndim(v), xp.size(m, 1), xp.iscomplexobj(z), xp.isrealobj(v), xp.common_type(f)
xp.result_type(f, 1.0), xp.can_cast(v, "f4", "same_kind"), xp.isfortran(m.T)
xp.lib.stride_tricks.sliding_window_view(v, 2, writeable=False)
"""

# NumPy's own functions of these names know nothing of other arrays.
DIRECT = """
xp.zeros((2, 3), order="F").strides, xp.full((2, 3), [1, 2, 3], order="F").strides
xp.empty_like(m.T, order="A").strides, m.astype("f4", order="F").strides, m.T.copy().strides
xp.array(m, order="F").strides, xp.array(v, ndmin=3), xp.array(v, copy=None) is v
xp.asarray(m.T, order="C").strides, xp.asarray(m, order="C") is m, xp.array([v, w * 2], "f4")
xp.ascontiguousarray(m.T), xp.asfortranarray(m).strides, xp.asanyarray(i, float)
xp.require(m, "f4", "F").strides, xp.require(m, None, ["C", "W"]) is m, xp.asarray_chkfinite(v)
m.flags.c_contiguous, m.T.flags["F"], m[:, 1].flags.forc, xp.broadcast_to(v, (2, 5)).flags.writeable
m.T.flat[5], m.T.flat[1::4], m.flat[i], z.conjugate()
m.flat.__setitem__(slice(None, None, 5), 9), k.T.flat.__setitem__(i, [7, 8, 9, 7, 8])
xp.eye(2, 3, 1, int, "F").strides, xp.einsum("ij,ij->ij", m, m, order="F").strides
xp.ones_like(m, int, "C", False, 2), xp.array(v, subok=True), xp.tri(2, like=v)
z.byteswap().view(int), k.T.byteswap(inplace=True)
xp.bartlett(4), xp.blackman(4), xp.hamming(1), xp.hanning(0), xp.kaiser(4, 2.5)
xp.arange(stop=3), xp.arange(start=1, stop=3), xp.linspace(start=0, stop=1, num=3)
xp.eye(N=2, M=3), xp.identity(2), xp.tri(2, 3, 1, int), xp.diag_indices(2, 3), xp.triu_indices(4, 1)
xp.tril_indices(3, -1, 2), xp.tril_indices(0)
xp.indices((2, 3)), xp.indices((2, 3), "i4", True), xp.fromfunction(lambda r, c: r - c, (2, 3))
xp.mgrid[1:4], xp.mgrid[:2, 0:1:3j], xp.ogrid[:2, 1:7:2], xp.mgrid[0:1:0.25, :2]
xp.r_[1, v, 2:4], xp.r_[f, 1.0], xp.r_["0,2", v, w], xp.r_["1,2,0", v, w], xp.c_[v, w], xp.c_[m, m]
xp.lib.stride_tricks.as_strided(m, (2, 3, 2), (16, 8, 0))
xp.lib.stride_tricks.as_strided(m[:, 1:], (2, 2, 2, 2), m.strides * 2)
xp.frombuffer(b"abcd", "u2"), xp.fromiter(range(3), float), xp.loadtxt(["1 2", "3 4"])
"""

# These look at elements or addresses, so they cannot be traced.
UNTRACED = """
xp.real_if_close(z * 1e-30 + 1), xp.real_if_close(z)
xp.trim_zeros(i[1:]), xp.trim_zeros(i, "f"), xp.trim_zeros(i * 0), xp.polymul(i[1:], v)
xp.shares_memory(m, m.T), xp.may_share_memory(v, w), xp.shares_memory(v[:2], v[2:])
xp.split(v, i[1:3]), xp.insert(v, i, w), xp.delete(v, i)
m.T.tobytes(), m.tobytes("F"), [x.item() for x in m.T.flat], xp.array2string(m, precision=1)
m.trace(), xp.min_scalar_type(i[0]), xp.broadcast(m, v[:4]).shape, xp.iterable(v[0])
"""

# Each with the error that NumPy raises too.
REFUSED = {
    "xp.add(v, w, out=i)": TypeError,
    "xp.add(v, w, w, where=i)": TypeError,
    "xp.add(v, i, casting='no')": TypeError,
    "xp.sqrt(v, dtype=int)": TypeError,
    "xp.max(v, where=b)": ValueError,
    "xp.sum(v, where=p)": ValueError,
    "xp.zeros(2, order='Z')": ValueError,
    "xp.asarray(m.T, order='C', copy=False)": ValueError,
    "v.astype(int, casting='safe')": TypeError,
    "xp.nanargmax(h, 1).tolist()": ValueError,
    "xp.average(v, weights=w * 0).item()": ZeroDivisionError,
    "xp.average(m, weights=v)": TypeError,
    "xp.digitize(v, v).tolist()": ValueError,
    "xp.split(v, 2)": ValueError,
    "xp.block([v, [v]])": ValueError,
    "xp.insert(v, 6, 0)": IndexError,
    "xp.delete(v, 5)": IndexError,
    "xp.diag(t)": ValueError,
    "xp.fill_diagonal(t, 0)": ValueError,
    "xp.cross(v, w)": ValueError,
    "xp.unravel_index(i, (1, 2))[0].tolist()": ValueError,
    "xp.ravel_multi_index((i, i), (2, 2)).tolist()": ValueError,
    "xp.choose(i, [1, 2]).tolist()": ValueError,
    "xp.copyto(i, v)": TypeError,
    "xp.putmask(v, p, 0)": ValueError,
    "xp.put(v, 5, 0), v.tolist()": IndexError,
    "xp.gradient(v[:1])": ValueError,
    "xp.interp(v, w, v[1:])": ValueError,
    "xp.geomspace(v, 1).tolist()": ValueError,
    "xp.asarray_chkfinite(odd)": ValueError,
    "xp.where(b, v)": ValueError,
    "xp.modf(v, out=w)": TypeError,
    "xp.matmul(m, m, axes=[0, 0])": ValueError,
    "xp.quantile(v, 0.5, weights=w)": ValueError,
    "xp.quantile(w, 0.5, method='inverted_cdf', weights=v).item()": ValueError,
    "xp.pad(v[:0], 1, 'mean')": ValueError,
    "xp.polyfit(v, w[1:], 1)": TypeError,
}
