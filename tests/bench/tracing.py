"""The rows of `make bench` for `atomscope trace`: exact counts, and the slowdown of training."""

import importlib.util
import shutil
import sys

from support import ATOMSCOPE, SOURCE_DIR, print_row, run_atomscope, run_command, start_nvcc
from trace_counts import compare_all_programs

TRAINING_SECONDS = 10
# The kernels of gnn_training.py that contain atomics.
NCU_FLAGS = ["--kernel-name", "regex:^(indexFuncLargeIndex|reduce_kernel)$"]


def benchmark_trace_counts(temp_directory):
    executable = temp_directory / "known"
    if start_nvcc(SOURCE_DIR / "tests/gpu/trace_known.cu", executable, "-lineinfo").wait():
        sys.exit("nvcc failed on trace_known.cu")
    comparisons = compare_all_programs(executable, temp_directory)
    for kernel, expected, recorded in comparisons:
        if recorded != expected:
            print_row(f"  {kernel}", recorded, expected)
    exact_count = sum(recorded == expected for _, expected, recorded in comparisons)
    label = "trace: kernels with exact op, type, updates and distinct"
    print_row(label, f"{exact_count} of {len(comparisons)}", "all")


def benchmark_trace_slowdown(temp_directory):
    if not importlib.util.find_spec("torch"):
        print("SKIPPED the slowdown of trace: PyTorch is not installed")
        return
    training_command = [sys.executable, SOURCE_DIR / "tests/bench/gnn_training.py"]
    plain = run_command([*training_command, "inf", TRAINING_SECONDS])
    step_count, loop_seconds = map(float, plain.stdout.split())

    # All of a tool's time, including its start and its output, is charged to the loop.
    def print_slowdown(label, target, *launcher):
        result = run_command([*launcher, *training_command, step_count, "inf"])
        added_seconds = result.elapsed_seconds - plain.elapsed_seconds
        print_row(label, f"{1 + added_seconds / loop_seconds:.2f}x", target)

    label = f"trace: slowdown of a {loop_seconds:.1f} s PyTorch training loop"
    trace_path = temp_directory / "training.trace"
    print_slowdown(label, "at most 1.2x", ATOMSCOPE, "trace", "--output", trace_path, "--")
    if not shutil.which("ncu"):
        print("SKIPPED the slowdown of ncu: it is not installed")
        return
    launch_count = len(
        run_atomscope(f"report {trace_path} --format csv", CUDA_VISIBLE_DEVICES="").rows
    )
    ncu_command = ["ncu", *NCU_FLAGS, "--launch-count", launch_count]
    ncu_command += ["--log-file", temp_directory / "ncu.log"]
    print_slowdown(f"  ncu on {launch_count} launches of the same kernels", "more", *ncu_command)
