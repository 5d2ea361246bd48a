"""The back end of `torch.compile` against PyTorch's own results. `scripts/test --torch` runs it."""

import copy
import importlib.metadata
import tomllib
import warnings

import pytest
import torch
from checkout import ROOT
from doctests import run_examples
from torch import nn
from torch.nn import functional

import ndopt as nd
import ndopt.torch

pytestmark = pytest.mark.filterwarnings("error::ndopt.HostFallbackWarning")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.backends.cudnn.allow_tf32 = False


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


def compiled(function, **options):
    return torch.compile(function, backend=ndopt.torch.backend, fullgraph=True, **options)


def assert_close(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(2, 4, 3, 2, 1, bias=False),
            nn.BatchNorm2d(4),
            nn.ReLU(),
            nn.MaxPool2d(3, 2, 1),
        )
        self.block = nn.Conv2d(4, 4, 3, padding=1, groups=2)
        self.head = nn.Linear(4, 5)

    def forward(self, x):
        x = self.stem(x)
        return self.head(functional.adaptive_avg_pool2d(x + self.block(x), 1).flatten(1))


class Decoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.norm, self.qkv = nn.Embedding(5, 8), nn.LayerNorm(8), nn.Linear(8, 24)

    def forward(self, tokens):
        x = self.tokens(tokens)
        heads = (y.unflatten(2, (2, 4)).transpose(1, 2) for y in self.qkv(self.norm(x)).split(8, 2))
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + functional.gelu(mixed.transpose(1, 2).view(x.shape))
        return x[:, -1] @ self.tokens.weight.T


@pytest.mark.parametrize(
    ("make", "sample", "dynamic"),
    [
        (Residual, lambda n: torch.randn(3, 2, 11, 12), False),
        (Decoder, lambda n: torch.randint(5, (n, n + 3)), True),
    ],
)
def test_steps_of_training(make, sample, dynamic):
    theirs = make().to(DEVICE)
    ours = copy.deepcopy(theirs)
    runs = [(theirs, theirs), (ours, compiled(ours, dynamic=dynamic))]
    for n in (3, 6, 7):
        x = sample(n).to(DEVICE)
        labels = torch.randint(5, x.shape[:1], device=DEVICE)
        for model, run in runs:
            model.zero_grad()
            functional.cross_entropy(run(x), labels).backward()
            torch.optim.SGD(model.parameters(), 0.1).step()
        assert_close(ours.state_dict(), theirs.state_dict())


def windows(x, w):
    y = functional.conv_transpose2d(x, w, None, 2, 1, 1, dilation=(1, 2))
    return functional.avg_pool2d(y, 3, 2, 1, ceil_mode=True, count_include_pad=False)


def padded_past_a_stride(x, w):
    return functional.conv_transpose2d(x, w, None, (1, 2), 0, (1, 2), dilation=(2, 3))


def spaced(x, w):
    """With enough channels to be worked out by phases, of which some meet no element."""
    wide = w.repeat(1, 6, 1, 1)
    return (
        functional.conv_transpose2d(x, wide, None, (3, 2), (0, 3), (2, 1), dilation=(1, 3)),
        functional.conv_transpose2d(x, wide, None, (4, 2), 1, dilation=2),
    )


def depthwise(x, w):
    """With enough groups that they go last in memory."""
    return functional.conv2d(x.repeat(1, 8, 1, 1), w[:, :1].repeat(8, 1, 1, 1), None, 2, 1, 1, 16)


def maxima(x, w):
    return (
        functional.max_pool2d(x, 3, 2, 1, ceil_mode=True),
        functional.max_pool2d(x[0], (1, 2), (2, 1), dilation=2),
        functional.max_pool2d(x, 6, 1, 3),
    )


def images(x, w):
    """What is saved has its channels last, yet the backward graph returns a view of it."""
    y = functional.conv2d(x, w.transpose(0, 1).repeat(6, 1, 1, 1))
    return Flattening.apply(y.relu(), x.sum().expand(y.numel()))


class Flattening(torch.autograd.Function):
    @staticmethod
    def forward(context, y, flat):
        context.save_for_backward(y)
        return y.sum() + flat.sum()

    @staticmethod
    def backward(context, gradient):
        (y,) = context.saved_tensors
        return y * gradient, y.view(-1)


def indexing(x, w):
    i = torch.tensor([[1, 0], [1, 1]])
    y = x[0, 0].clone()
    y[1:, ::2] = w[0, 0, 0, 0]
    y[y < -1] = 0
    return (
        x[:, i, :, i[0]],
        y.gather(1, i),
        y.scatter_add(0, i, y[:2, :2]),
        functional.pad(y, (1, -1)),
    )


def orders(x, w):
    return *x.topk(2), *x.max(1), x.var((0, 2)), *x.cummax(-1)


def transforms(x, w):
    spectrum = torch.fft.rfft(x, norm="forward")
    return torch.fft.irfft(spectrum, 5), torch.fft.ifft(spectrum, dim=1, norm="ortho").real


@pytest.mark.parametrize(
    "function",
    [
        windows,
        padded_past_a_stride,
        spaced,
        depthwise,
        maxima,
        images,
        indexing,
        orders,
        transforms,
    ],
)
def test_ops_and_their_gradients(function):
    args = [torch.randn(shape, requires_grad=True) for shape in [(2, 2, 3, 4), (2, 3, 2, 3)]]

    def with_gradients(function):
        results = torch.utils._pytree.tree_leaves(function(*args))
        total = sum((y * y).sum() for y in results if y.requires_grad)
        return results, torch.autograd.grad(total, args, materialize_grads=True)

    assert_close(with_gradients(compiled(function)), with_gradients(function))


def test_types_promote_as_in_pytorch():
    def function(i, h):
        return i / 2, i.div(-2, rounding_mode="trunc"), i * h + 0.1, i > 0.5, h.to(torch.uint8) - 7

    args = torch.arange(-3, 4), torch.arange(7, dtype=torch.bfloat16)
    torch.testing.assert_close(compiled(function)(*args), function(*args))


def test_views_and_mutation():
    def function(x):
        x[1].mul_(2)
        y = x.T + 1
        return x[:, 1:], y, y[1:, ::2]

    ours, theirs = (torch.arange(24.0).view(4, 6)[1:, 1:] for _ in range(2))
    results = compiled(function)(ours), function(theirs)
    for view, _, part in results:
        view += 10
        part.zero_()
    assert_close((ours, results[0]), (theirs, results[1]), 0)
    assert [y.stride() for y in results[0]] == [y.stride() for y in results[1]]


@pytest.mark.parametrize(
    "read",
    [
        lambda state: state + 1,
        lambda state: state.T[:1].exp(),
        lambda state: state + torch.linalg.inv(state),
    ],
)
def test_gradients_use_what_an_argument_held_before_it_was_written(read):
    # The inverse runs in PyTorch, and its check adds an argument to the graph.
    warnings.simplefilter("ignore", nd.HostFallbackWarning)

    def function(x, state):
        y = (x * read(state)).sin()
        state.add_(1)
        return y.sum()

    def gradient(run):
        x, state = torch.ones(2, 2, device=DEVICE, requires_grad=True), torch.eye(2, device=DEVICE)
        return torch.autograd.grad(run(x, state), x), state

    assert_close(gradient(compiled(function)), gradient(function))


def test_the_backward_pass_may_run_twice():
    x, run = torch.randn(3, 3, requires_grad=True), compiled(lambda x: (x @ x).sin().sum())
    expected = torch.autograd.grad(run(x), x)
    y = run(x)
    for _ in range(2):
        assert_close(torch.autograd.grad(y, x, retain_graph=True), expected)


def test_parameters_stay_on_the_device_until_they_change():
    model, x = nn.Linear(64, 64), torch.randn(64)
    run = compiled(model)

    def uploaded():
        before = nd.stats()["bytes_to_device"]
        with torch.no_grad():
            assert_close(run(x), model(x))
        return nd.stats()["bytes_to_device"] - before

    assert uploaded() > model.weight.nbytes > uploaded() == x.nbytes
    model.weight.data[3] += 1
    assert uploaded() > model.weight.nbytes > uploaded()
    shared = model.weight.detach().numpy()
    uploaded()
    shared[5] += 1
    assert uploaded() > model.weight.nbytes


def test_views_of_a_parameter_need_no_upload():
    weight = nn.Parameter(torch.randn(6, 6))
    compiled(lambda: weight + 1)()
    part, before = weight.detach()[1::2, 2:].T, nd.stats()["bytes_to_device"]
    assert_close(compiled(lambda x: x * 2)(part), part * 2)
    assert nd.stats()["bytes_to_device"] == before


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("how", ["foreach", "fused"])
def test_optimizers_that_write_many_tensors_at_once_are_seen(how, is_shared):
    model, x = nn.Linear(4, 4).to(DEVICE), torch.randn(4, device=DEVICE)
    run, optimizer = compiled(model), torch.optim.Adam(model.parameters(), 0.1, **{how: True})
    if is_shared:
        ndopt.torch.share(model)
    for _ in range(3):
        y = run(x)
        y *= 2
        assert_close(run(y.detach()), model(2 * model(x)))
        y.sum().backward()
        optimizer.step()


def test_sharing_leaves_other_devices_alone_and_refuses_other_objects():
    for x in (nn.LazyLinear(3), nn.Linear(2, 2, device="meta"), torch.eye(2).to_sparse()):
        assert ndopt.torch.share(x) is x
    with pytest.raises(TypeError, match="a tensor or a module, not list"):
        ndopt.torch.share([torch.ones(2)])


def test_an_op_that_we_lack_runs_in_pytorch_with_a_warning():
    def function(x):
        y = x * 2
        return torch.special.i0e(y.T) + y

    x = torch.randn(3, 3)
    with pytest.warns(nd.HostFallbackWarning, match=r"aten\.special_i0e"):
        assert_close(compiled(function)(x), function(x))


def test_a_size_may_depend_on_data():
    def function(x):
        return x.nonzero().sum(1) * 2

    with (
        torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True),
        pytest.warns(nd.HostFallbackWarning, match="nonzero"),
    ):
        run = compiled(function)
        for x in (torch.eye(3), torch.ones(3, 3)):
            assert_close(run(x), function(x))


def test_dropout_follows_the_seed():
    run, x = compiled(lambda x: functional.dropout(x, 0.25)), torch.ones(4000, requires_grad=True)
    torch.manual_seed(1)
    first, second = run(x), run(x)
    torch.manual_seed(1)
    assert torch.equal(run(x), first) and not torch.equal(first, second)
    assert abs((first == 0).float().mean() - 0.25) < 0.03
    assert_close(torch.autograd.grad(first.sum(), x)[0], first)


def test_uniform_and_bernoulli_draws_are_independent():
    def draw():
        return torch.rand(4000), torch.rand(4000), torch.empty(4000).bernoulli_(0.2)

    draws = torch.stack(compiled(draw)())
    assert_close(draws.mean(1), torch.tensor([0.5, 0.5, 0.2]), 0.02)
    assert_close(draws.corrcoef(), torch.eye(3), 0.06)


@pytest.mark.parametrize("index", [3, -1])
def test_an_index_out_of_range_raises(index):
    with pytest.raises(IndexError):
        compiled(nn.Embedding(3, 2).to(DEVICE))(torch.tensor([0, index], device=DEVICE))


def test_the_entry_point_names_the_back_end():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    target = project["entry-points"]["torch_dynamo_backends"]["ndopt"]
    assert importlib.metadata.EntryPoint("ndopt", target, "").load() is ndopt.torch.backend


@pytest.mark.parametrize("name", ndopt.torch.__all__)
def test_the_docstrings(name):
    run_examples(getattr(ndopt.torch, name).__doc__)


def test_weights_in_float8_are_viewed_and_widened():
    def project(x, weights):
        return x @ weights[1:].T.to(x.dtype), weights[0]

    x = torch.randn(2, 3, device=DEVICE)
    weights = torch.randn(5, 3, device=DEVICE).to(torch.float8_e4m3fn)
    for ours, theirs in zip(compiled(project)(x, weights), project(x, weights), strict=True):
        assert_close(ours.float(), theirs.float())
