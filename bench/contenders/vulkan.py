"""IREE's Vulkan back end, running the modules that `bench.iree_modules` compiled."""

import functools
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import iree.runtime as rt
import numpy as np
from iree.runtime.array_interop import map_dtype_to_element_type

from ..data import HostArray, Input
from ..workloads import Program, Workload
from . import IREE_FOLDER_VARIABLE, Contender, iree_module

ON_DEVICE = rt.MemoryType.DEVICE_LOCAL, rt.BufferUsage.DEFAULT
ON_HOST = (
    rt.MemoryType.HOST_LOCAL | rt.MemoryType.DEVICE_VISIBLE,
    rt.BufferUsage.TRANSFER_TARGET | rt.BufferUsage.MAPPING_SCOPED,
)


class Iree(Contender):
    def __init__(self) -> None:
        driver = rt.get_driver("vulkan")
        self._about = driver.query_available_devices()[0]
        # Modules allocate on the queue, which the "caching" allocator cannot serve.
        self._device = driver.create_device(self._about)
        self._instance = rt.VmInstance()
        self._hal = rt.create_hal_module(self._instance, self._device)

    def describe(self) -> str:
        return f"{version('iree-base-runtime')} on {self._about['name']}"

    def _gather(self, source: Any, ranges: list[tuple[int, int]], memory: tuple[Any, Any]) -> Any:
        """A new buffer that holds each (offset, length) of the source in turn."""
        target = self._device.allocator.allocate_buffer(*memory, sum(n for _, n in ranges))
        commands, position = rt.HalCommandBuffer(self._device), 0
        for offset, length in ranges:
            commands.copy(source.get_buffer(), target, offset, position, length)
            position += length
        commands.end()
        done = self._device.create_semaphore(0)
        self._device.queue_execute(commands, [(done, 0)], [(done, 1)])
        rt.HalFence.create_at(done, 1).wait()
        return target

    def upload(self, source: Input) -> Any:
        element, step = map_dtype_to_element_type(source.block.dtype), source.block.nbytes
        block = self._device.allocator.allocate_buffer_copy(
            *ON_DEVICE, self._device, source.block, element
        )
        ranges = [(0, min(step, source.nbytes - at)) for at in range(0, source.nbytes, step)]
        return rt.HalBufferView(self._gather(block, ranges, ON_DEVICE), source.shape, element)

    def compile(self, workload: Workload, side: int) -> Program:
        path = iree_module(Path(os.environ[IREE_FOLDER_VARIABLE]), workload, side)
        if not path.exists():
            raise FileNotFoundError(f"IREE did not compile {path.name}")
        module = rt.VmModule.copy_buffer(self._instance, path.read_bytes())
        context = rt.VmContext(self._instance, [self._hal, module])
        main = module.lookup_function("main")

        @functools.cache
        def storage() -> Any:
            largest_result = 2 * max(x.nbytes for x in workload.inputs(side))
            return self._device.allocator.allocate_buffer(*ON_DEVICE, largest_result)

        def call(*inputs: Any) -> Any:
            arguments, results = rt.VmVariantList(len(inputs) + 1), rt.VmVariantList(1)
            for x in (*inputs, storage()):
                arguments.push_ref(x)
            context.invoke(main, arguments, results)
            return results.get_as_object(0, rt.HalBufferView)

        return call

    def wait(self, result: Any) -> None:
        """A call returns only once its result is there."""

    def download(self, result: Any, rows: slice | None) -> HostArray:
        shape, offset, length = list(result.shape), 0, result.byte_length
        if rows is not None:
            pitch, shape[0] = length // shape[0], rows.stop - rows.start
            offset, length = rows.start * pitch, shape[0] * pitch
        band = self._gather(result, [(offset, length)], ON_HOST)
        return np.array(
            band.map().asarray(shape, rt.HalElementType.map_to_dtype(result.element_type))
        )
