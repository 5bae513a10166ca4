"""Atomics of PyTorch, Triton and CuPy whose counts are known. The argument selects the framework.

Prints one line for each site, as trace_known.cu does.
"""

import sys

ROW_COUNT, INDEX_COUNT, WIDTH = 100, 5000, 24


def run_torch():
    import torch

    indices = torch.arange(INDEX_COUNT, device="cuda") * 7 % ROW_COUNT
    values = torch.ones(INDEX_COUNT, WIDTH, device="cuda")
    for _ in range(3):
        table = torch.zeros(ROW_COUNT, WIDTH, device="cuda").index_add_(0, indices, values)
        assert (table.cpu() == INDEX_COUNT // ROW_COUNT).all()
    print("indexFuncLargeIndex add f32 global", INDEX_COUNT * WIDTH, ROW_COUNT * WIDTH)


def run_triton():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton resolves names in the function's globals

    @triton.jit
    def count_bins(bins):
        tl.atomic_max(bins + tl.arange(0, 256) % 8, 1 + tl.program_id(0), sem="relaxed")

    for _ in range(3):
        bins = torch.zeros(8, dtype=torch.int32, device="cuda")
        count_bins[(10,)](bins)
        assert (bins.cpu() == 10).all()
    print("count_bins max s32 global", 10 * 256, 8)


def run_cupy():
    import cupy

    indices = cupy.arange(INDEX_COUNT) * 7 % ROW_COUNT
    for _ in range(3):
        table = cupy.zeros(ROW_COUNT, cupy.float32)
        cupy.add.at(table, indices, 1)
        assert (table.get() == INDEX_COUNT // ROW_COUNT).all()
    print("cupy_scatter_add add f32 global", INDEX_COUNT, ROW_COUNT)


{"torch": run_torch, "triton": run_triton, "cupy": run_cupy}[sys.argv[1]]()
