"""Calls into other libraries, which `test_neighbours` runs in a process of their own.

SciPy reads its Array API switch when it is first imported, and the switch is for the whole process.
"""

import json
import traceback
import warnings

import numpy as np

CALLS = {
    "scipy.stats": "stats.zscore(X), stats.ttest_ind(X[:, 0], y).statistic",
    "scipy.special": "special.softmax(X, axis=1)",
    "scipy.signal": "signal.fftconvolve(y, y[:5]), signal.vectorstrength(y, 2.0)[0]",
    "scipy.fft": "fft.rfft(X, axis=1), fft.ifft(X + 1j), np.fft.rfft(y)",
    "metrics": "metrics.r2_score(X, X * 0.9, multioutput='raw_values')",
    "logistic regression": "linear_model.LogisticRegression().fit(X, c).predict_proba(X)",
    "PCA": "decomposition.PCA(2, svd_solver='full').fit_transform(X)",
    "ridge": "linear_model.Ridge(solver='svd').fit(X, y).predict(X)",
    "LDA": "discriminant_analysis.LinearDiscriminantAnalysis().fit(X, c).predict_proba(X)",
    "xarray": "(labelled(X) - labelled(X).mean('t')).data, (X - np.exp(labelled(X))).data",
    "rolling": "labelled(X).rolling(t=3).mean().data",
    "einops": "einops.rearrange(X, '(a b) c -> b (c a)', a=5), einops.reduce(X, 'a b -> b', 'max')",
    "dask": "(X[0] - chunked(X)).mean(0).compute(), np.concatenate([X[:2], chunked(X)]).compute()",
}


def environment():
    import dask
    import dask.array as da
    import einops
    import sklearn
    import xarray
    from scipy import fft, signal, special, stats
    from sklearn import decomposition, discriminant_analysis, linear_model, metrics

    dask.config.set(scheduler="synchronous")
    sklearn.set_config(array_api_dispatch=True)
    modules = [einops, fft, signal, special, stats]
    modules += [decomposition, discriminant_analysis, linear_model, metrics]
    return {module.__name__.split(".")[-1]: module for module in modules} | {
        "np": np,
        "labelled": lambda x: xarray.DataArray(x, dims=("t", "k")),
        # A name spares Dask from reading the elements to make one.
        "chunked": lambda x: da.from_array(x, (200, 4), name=f"x{id(x)}", asarray=False),
    }


def check(call, names, arrays):
    from oracle import assert_same, counting

    import ndopt as nd

    expected = eval(call, names | arrays)
    on_device = {name: nd.asarray(x) for name, x in arrays.items()}
    with (
        warnings.catch_warnings(action="error", category=nd.HostFallbackWarning),
        counting() as moved,
    ):
        found = eval(call, names | on_device)
    assert_same(found, expected, 1e-7)
    # Libraries look at a few numbers, such as whether all are finite, but at no whole array.
    assert moved["bytes_to_host"] < arrays["y"].nbytes, moved


def main():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4)) * [1, 2, 3, 4]
    y = X @ [1, 2, -1, 0.5] + 4 * rng.normal(size=400)
    names, failures = environment(), {}
    for name, call in CALLS.items():
        try:
            check(call, names, {"X": X, "y": y, "c": (y > 0).astype(int)})
            failures[name] = None
        except Exception:
            failures[name] = traceback.format_exc()
    print(json.dumps(failures))


if __name__ == "__main__":
    main()
