"""The benchmarks of `report`: the accuracy of the replay, and the time for a large trace."""

import statistics
import sys

from support import (
    ATOMSCOPE,
    SOURCE_DIR,
    compute_percent_within,
    print_row,
    run_command,
    start_nvcc,
)

TOLERANCE_PERCENT = 15


def record_trace(trace_path, *command):
    run_command([ATOMSCOPE, "trace", "--output", trace_path, "--", *command])


def run_report(trace_path):
    command = [ATOMSCOPE, "report", trace_path, "--format", "csv", "--device", "0"]
    return run_command(command, CUDA_CACHE_PATH=str(trace_path.parent / "cache"))


def print_replay_accuracy(rows):
    pairs = []
    for row in sorted(rows, key=lambda row: int(row["site"])):
        replay_us, kernel_us = float(row["replay_us"]), float(row["kernel_us"])
        pairs.append((replay_us, kernel_us))
        print_row(
            f"  {row['kernel']}: {row['op']} {row['type']} {row['space']}, {kernel_us:.0f} us",
            f"{100 * (replay_us / kernel_us - 1):+.1f}%",
        )
    print_row(
        f"Replays within {TOLERANCE_PERCENT}% of the kernel's time, of {len(pairs)} kernels",
        f"{compute_percent_within(pairs, TOLERANCE_PERCENT):.0f}%",
        "100%",
    )


def benchmark_report(temp_directory):
    program = temp_directory / "atomic_workloads"
    if start_nvcc(SOURCE_DIR / "tests/bench/atomic_workloads.cu", program, "-lineinfo").wait():
        sys.exit("nvcc failed on atomic_workloads.cu")
    record_trace(temp_directory / "all.trace", program)
    cold, warm = (run_report(temp_directory / "all.trace") for _ in range(2))
    print_replay_accuracy(cold.rows)
    print_row(
        f"report on those {len(cold.rows)} sites, cold / warm compile cache",
        f"{cold.elapsed_seconds:.1f} / {warm.elapsed_seconds:.1f} s",
    )

    record_trace(temp_directory / "large.trace", program, "thirty_million")
    runs = [run_report(temp_directory / "large.trace") for _ in range(3)]
    print_row(
        f"report on {int(runs[0].rows[0]['recorded_updates']):,} recorded updates",
        f"{statistics.median(run.elapsed_seconds for run in runs):.2f} s, {runs[0].peak_mb:.0f} MB",
        "3 s",
    )
