"""Times the modules that `atomscope advise --export` writes, beside PyTorch and the memory floor.

Writes its files to the current directory. BENCH_INDEX_FILES adds real index files: one per line,
each a path followed by the flags that read it, such as "tokens.bin --dtype u16".
"""

import importlib.util
import itertools
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy
import torch
from support import ATOMSCOPE, print_row, run_atomscope

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
WIDTHS = (1, 2, 7, 16, 64, 100, 255, 1024)
ROW_COUNTS = (100, 2000, 50257, 4_000_000)
INPUT_BYTES = 300_000_000
MAX_OUTPUT_ELEMENTS = 1 << 28
ZIPF_EXPONENT = 1.1
# Below this duration, Python's overhead dominates, and advise does not predict that.
MIN_PREDICTED_US = 20


@dataclass
class Case:
    label: str
    index: torch.Tensor
    row_count: int
    width: int
    type_name: str
    kernel: str = ""
    predicted_us: float = 0
    advise_seconds: float = 0
    scatter: object = None


def generate_indices(count, row_count, distribution):
    if distribution == "zipf":
        ranks = torch.arange(1, row_count + 1, device="cuda", dtype=torch.float64)
        cdf = ranks.pow(-ZIPF_EXPONENT).cumsum(0)
        samples = torch.rand(count, device="cuda", dtype=torch.float64) * cdf[-1]
        return torch.randperm(row_count, device="cuda")[torch.searchsorted(cdf, samples)]
    index = torch.randint(row_count, (count,), device="cuda")
    return index.sort()[0] if distribution == "sorted" else index


def create_synthetic_cases():
    """Every width, type and distribution. The row counts rotate, so each meets all of those."""
    for (i, width), (j, type_name), (k, distribution) in itertools.product(
        enumerate(WIDTHS), enumerate(DTYPES), enumerate(("uniform", "zipf", "sorted"))
    ):
        row_count = min(ROW_COUNTS[(i + 2 * j + k) % 4], MAX_OUTPUT_ELEMENTS // width)
        count = INPUT_BYTES // (8 + width * DTYPES[type_name].itemsize)
        index = generate_indices(count, row_count, distribution)
        yield Case(f"{row_count:,} rows, {distribution}", index, row_count, width, type_name)


def read_index_file(path, flag, value):
    if flag == "--dtype":
        return numpy.fromfile(path, dtype=f"<{value[0]}{int(value[1:]) // 8}")
    if path.endswith(".mtx"):
        import scipy.io

        return scipy.io.mmread(path).coords[int(value) - 1]
    return numpy.loadtxt(path, usecols=int(value) - 1)


def create_file_cases():
    for line in os.environ.get("BENCH_INDEX_FILES", "").splitlines():
        index = torch.from_numpy(read_index_file(*line.split()).astype("int64")).cuda()
        for width, type_name in ((1, "f32"), (128, "f32"), (128, "bf16")):
            yield Case(Path(line.split()[0]).name, index, int(index.max()) + 1, width, type_name)


def run_advise(case, module_path):
    numpy.save("indices.npy", case.index.cpu().numpy())
    result = run_atomscope(
        f"advise indices.npy --type {case.type_name} --width {case.width} --export {module_path}"
    )
    case.kernel = re.search(r"^# (\S+).*\nDTYPE", module_path.read_text(), re.M)[1]
    row = re.search(rf"^ ?\d+ +{case.kernel} +(\S+)", result.stdout, re.M)
    case.predicted_us = len(case.index) * case.width / float(row[1].replace(",", "")) * 1e-3
    case.advise_seconds = result.elapsed_seconds
    if os.environ.get("BENCH_VERBOSE"):
        print(case.label, f"{result.elapsed_seconds:.1f} s", result.stdout, file=sys.stderr)


def import_module(case, module_path):
    """Returns the seconds from the import to the end of the first call."""
    start_seconds = time.monotonic()
    specification = importlib.util.spec_from_file_location(module_path.stem, module_path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    case.scatter = module.scatter
    row = torch.zeros(1, case.width, device="cuda", dtype=DTYPES[case.type_name])
    case.scatter(row.clone(), case.index[:1] * 0, row).cpu()
    return time.monotonic() - start_seconds


def measure_us(function):
    """The median time per call over batches of back-to-back calls, host time included."""

    def time_batch(call_count):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(call_count):
            function()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1e3 / call_count

    first_us = time_batch(1)
    if first_us > 50_000:
        return min(first_us, time_batch(1))
    call_count = max(1, int(3000 / time_batch(2)))
    return statistics.median(time_batch(call_count) for _ in range(5))


def sort_and_reduce(out, index, source):
    rows, order = index.sort()
    offsets = torch.searchsorted(rows, torch.arange(len(out) + 1, device="cuda"))
    out += torch.segment_reduce(source[order], "sum", offsets=offsets, unsafe=True)


def measure_peers(out, index, source):
    gradient = source.view(len(index), -1)
    return {
        "index_add_": measure_us(lambda: out.index_add_(0, index, source)),
        "embedding": measure_us(
            lambda: torch.ops.aten.embedding_dense_backward(gradient, index, len(out), -1, False)
        ),
        "sort": measure_us(lambda: sort_and_reduce(out, index, source)),
    }


def measure_bytes_per_us():
    source = torch.empty(1 << 30, device="cuda", dtype=torch.uint8)
    destination = torch.empty_like(source)
    return 2 * len(source) / measure_us(lambda: destination.copy_(source))


def measure_case(case, bytes_per_us):
    index, dtype = case.index, DTYPES[case.type_name]
    row_shape = (case.width,) if case.width > 1 else ()
    source = torch.randn(len(index), *row_shape, device="cuda").to(dtype)
    out = torch.zeros(case.row_count, *row_shape, device="cuda", dtype=dtype)
    reference = out.double().index_add_(0, index, source.double())
    error = float((case.scatter(out, index, source) - reference).norm() / reference.norm())
    if not error < (0.012 if dtype == torch.bfloat16 else 1e-4):
        sys.exit(f"{case.label}: {case.kernel} has a relative error of {error} against float64")
    elapsed_us = measure_us(lambda: case.scatter(out, index, source))
    peer, peer_us = min(measure_peers(out, index, source).items(), key=lambda item: item[1])
    touched_bytes = 2 * len(index.unique()) * case.width * dtype.itemsize
    floor_us = (index.nbytes + source.nbytes + touched_bytes) / bytes_per_us
    print_row(
        f"  {case.type_name} x {case.width}, {case.label}: {case.kernel} / {peer}",
        f"{elapsed_us:.1f} / {peer_us:.1f} us",
        f"floor {floor_us:.1f}, predicted {case.predicted_us:.1f}, error {error:.1e}",
    )
    return peer_us / elapsed_us, elapsed_us / floor_us, case.predicted_us / elapsed_us


def print_summary(name, cases, measurements):
    speedups, floor_ratios, _ = zip(*measurements)
    print_row(
        f"{name} against PyTorch's best: geometric mean / min",
        f"{statistics.geometric_mean(speedups):.2f}x / {min(speedups):.2f}x",
        "3x / 0.95x",
    )
    print_row(
        "  against the floor: geometric mean / max",
        f"{statistics.geometric_mean(floor_ratios):.2f}x / {max(floor_ratios):.2f}x",
        "1.5x",
    )
    errors = [
        100 * abs(ratio - 1)
        for case, (_, _, ratio) in zip(cases, measurements)
        if case.predicted_us >= MIN_PREDICTED_US
    ]
    if errors:
        print_row(
            f"  prediction error, {len(errors)} calls of {MIN_PREDICTED_US}+ us: median / max",
            f"{statistics.median(errors):.1f}% / {max(errors):.1f}%",
            "10%",
        )


def benchmark_advise_time():
    numpy.save("indices.npy", generate_indices(10_000_000, 70_000, "zipf").cpu().numpy())
    for flags in ("--type u32", "--type f32", "--type bf16 --width 96"):
        start_seconds = time.monotonic()
        subprocess.run(
            [ATOMSCOPE, "advise", "indices.npy", *flags.split()],
            capture_output=True,
            check=True,
            env={**os.environ, "CUDA_CACHE_DISABLE": "1"},
        )
        elapsed = f"{time.monotonic() - start_seconds:.1f} s"
        print_row(f"advise {flags}, 10 million indices, no compile cache", elapsed, "5 s")


def main():
    torch.manual_seed(1)
    groups = {"Synthetic": list(create_synthetic_cases()), "Files": list(create_file_cases())}
    cases = [case for group in groups.values() for case in group]
    paths = [Path(f"scatter_{i}.py") for i in range(len(cases))]
    for case, path in zip(cases, paths):
        run_advise(case, path)
    with ThreadPoolExecutor(max(1, os.cpu_count() // 2)) as executor:
        ready_seconds = max(executor.map(import_module, cases, paths))
    bytes_per_us = measure_bytes_per_us()
    print_row("Memory bandwidth of a copy", f"{bytes_per_us / 1e6:.2f} TB/s")
    for name, group in groups.items():
        if group:
            print_summary(name, group, [measure_case(case, bytes_per_us) for case in group])
    print_row("Import to the end of the first call, max", f"{ready_seconds:.1f} s", "5 s")
    advise_seconds = [case.advise_seconds for case in cases]
    print_row(
        "advise on these cases, median / max",
        f"{statistics.median(advise_seconds):.1f} / {max(advise_seconds):.1f} s",
    )
    benchmark_advise_time()


if __name__ == "__main__":
    main()
