"""`torch.compile` on CUDA tensors. It needs an NVIDIA GPU, so it runs only by name."""

import copy
import gc

import pytest
import torch
from torch import nn

import ndopt as nd
import ndopt.torch

BUSY_CYCLES = 100_000_000


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()


def compiled(function):
    return torch.compile(function, backend=ndopt.torch.backend, fullgraph=True)


def bytes_in_use():
    gc.collect()
    return nd.stats()["bytes_in_use"]


def test_shared_tensors_and_their_views_are_not_copied(monkeypatch):
    model, x = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 8)).cuda(), torch.randn(9, 8).cuda()
    model[1].weight = model[0].weight
    model[1].bias.data = model[0].weight.data[:, 3]
    expected = copy.deepcopy(model)(x[1::2])
    assert ndopt.torch.share(model) is model and ndopt.torch.share(x) is x
    assert model[1].weight is model[0].weight
    assert model[1].bias.data_ptr() == model[0].weight[:, 3].data_ptr()
    place = x.data_ptr()
    assert ndopt.torch.share(x).data_ptr() == place
    monkeypatch.delattr(ndopt.torch.sharing.Exchange, "_make_like")
    run = compiled(model)
    torch.testing.assert_close(run(x[1::2]), expected)
    y = run(run(x))
    y.backward(y.detach())


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_call_sees_writes_that_are_still_queued(is_shared):
    model, x = nn.Linear(8, 8).cuda(), torch.randn(8).cuda()
    run = compiled(ndopt.torch.share(model) if is_shared else model)
    with torch.no_grad(), torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            unversioned = torch.from_dlpack(model.weight.detach())
            torch.cuda._sleep(BUSY_CYCLES)
            unversioned += 1
            torch.testing.assert_close(run(x), model(x))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.T,
        lambda x: x[1:, ::2],
        lambda x: x[:0],
        lambda x: x[2, 3],
        lambda x: x[0].expand(3, -1),
        lambda x: x.view(torch.bfloat16).nan_to_num(),
    ],
)
def test_arguments_of_any_layout(view):
    run = compiled(lambda x: x * 2)
    for x in (torch.randn(4, 6).cuda(), ndopt.torch.share(torch.randn(4, 6).cuda())):
        torch.testing.assert_close(run(view(x)), view(x) * 2)


def test_pytorch_waits_for_a_result_before_it_runs_an_op_that_we_lack():
    def function(x):
        return torch.special.i0e((x @ x).T) + x

    x = torch.randn(2048, 2048).cuda() / 50
    with pytest.warns(nd.HostFallbackWarning):
        run = compiled(function)
        for _ in range(3):
            x = x.roll(1)
            torch.testing.assert_close(run(x), function(x))


def test_the_results_of_a_call_share_one_wait_and_are_freed():
    x = torch.randn(64).cuda()
    run = compiled(lambda x: [x + k for k in range(40)])
    run(x)
    held, waits = bytes_in_use(), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ndopt.torch.sharing, "synchronize", lambda: waits.append(nd.synchronize()))
        torch.testing.assert_close(run(x), [x + k for k in range(40)])
    assert len(waits) == 2
    assert bytes_in_use() == held
