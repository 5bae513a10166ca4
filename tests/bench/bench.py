#!/usr/bin/env python3
"""Prints each measurement of docs/performance.md with its target. Run by `make bench`.

The arguments select sections by name; the default is all sections. BENCH_SEED selects the random
settings. BENCH_BACKEND=cpu runs the explorer section, the only one that supports it, on the CPU.
"""

import ctypes
import functools
import importlib.util
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True  # keeps __pycache__ out of the source tree
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gpu"))

# ruff: noqa: E402 (these imports depend on the two settings above)
import random_knobs
from commands import benchmark_commands
from reporting import benchmark_report
from support import (
    ATOMSCOPE,
    BUILD_DIR,
    SOURCE_DIR,
    Explorer,
    build_npy_header,
    compute_max_error_percent,
    compute_percent_within,
    measure_points,
    print_row,
    run_atomscope,
    run_command,
    start_nvcc,
)
from tracing import benchmark_trace_counts, benchmark_trace_slowdown

SEED = int(os.environ.get("BENCH_SEED", 2027))
BACKEND = os.environ.get("BENCH_BACKEND", "cuda")
TEN_POINT_FLAGS = "--batch --kernel red --conflict 0,0.001,0.01,0.1,0.5,1,5,10,50,100 --format csv"


def get_max_warps():
    rows = run_atomscope(f"--batch --backend {BACKEND} --kernel red --format csv").rows
    return int(rows[0]["max_warps"])


def get_throughputs(results):
    return [float(result["gops"]) for result in results]


def measure_key_latency(flags):
    command = [BUILD_DIR / "tests/bench/key_latency", "--backend", BACKEND, *flags.split()]
    lines = run_command(command).stdout.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def print_key_summary():
    """Prints the maximum p95 latency of step and remeasure keys, over seeded random settings."""
    rng, max_warps = random.Random(SEED + 3), get_max_warps()
    runs = []
    for _ in range(3):
        knobs = random_knobs.generate_reference_knobs(rng, max_warps)
        # Omit --kernel, so that the explorer measures its three default kernels.
        names = "conflict", "warps", "stride", "targets", "type"
        flags = " ".join(f"--{name} {knobs[name]}" for name in names)
        runs.append(measure_key_latency(f"{flags} --axis conflict"))
        if os.environ.get("BENCH_VERBOSE"):
            print(f"    {flags}: {runs[-1]}")
    samples_ms, curve_ms, cursor_ms, last_change_ms = (
        max(run[f"{key}_{event}_ms_p95"] for run in runs for key in ("step", "remeasure"))
        for event in ("samples", "curve", "cursor", "last_change")
    )
    print_row(
        "Key to fresh samples / to a whole curve, p95",
        f"{samples_ms:.1f} / {curve_ms:.1f} ms",
        "2.9 / 23 ms",
    )
    print_row("Key to the cursor's values at --precision, p95", f"{cursor_ms:.1f} ms", "60 ms")
    print_row("Key to the last change on the screen, p95", f"{last_change_ms:.1f} ms", "150 ms")


def print_batch_summary():
    """Excludes startup and compilation time by subtracting the time of a shorter run."""
    flag_lines = random_knobs.generate_flag_lines("main", 1200, SEED + 4, get_max_warps())
    first_lines = "".join(flag_lines.splitlines(keepends=True)[:200])
    _, short_run, long_run = (
        run_command([BUILD_DIR / "tests/gpu/measure"], lines)
        for lines in (first_lines, first_lines, flag_lines)  # run 1 fills the compiler cache
    )
    short_count, long_count = (
        sum(row["status"] == "ok" for row in run.rows) for run in (short_run, long_run)
    )
    point_seconds = (long_run.elapsed_seconds - short_run.elapsed_seconds) / (
        long_count - short_count
    )
    print_row(
        "A batch point at 1 %, mean over the main knobs", f"{1000 * point_seconds:.2f} ms", "3 ms"
    )


def benchmark_summary(temp_directory):
    print_key_summary()
    print_batch_summary()
    print_agreement_row("red, atom and plain", compare_with_reference())


def benchmark_explorer(temp_directory):
    for name, flags in (
        ("defaults", ""),
        ("other knobs", "--type f32 --targets 300 --conflict 0 --lanes 24 --kernel red,atom,warp"),
    ):
        metrics = measure_key_latency(flags)
        for key, key_label in ("step", "Arrow key"), ("remeasure", "Key r"):
            for event, event_label, target in (
                ("samples", "first samples", "2.9 ms at p95"),
                ("curve", "complete curve", "23 ms"),
                ("cursor", "converged cursor", "60 ms"),
                ("last_change", "last change", "150 ms"),
            ):
                median_ms = metrics[f"{key}_{event}_ms_median"]
                p95_ms = metrics[f"{key}_{event}_ms_p95"]
                print_row(
                    f"{key_label} to {event_label}, median / p95 ({name})",
                    f"{median_ms:.1f} / {p95_ms:.1f} ms",
                    target,
                )
            print_row(
                f"{key_label}: terminal output, median / max ({name})",
                f"{metrics[f'{key}_bytes_median']:.0f} / {metrics[f'{key}_bytes_max']:.0f} B",
                "4 KB",
            )
        if not flags:
            print_row(
                "Start to first frame / to first curve",
                f"{metrics['start_to_frame_ms']:.0f} / {metrics['start_to_curve_ms']:.0f} ms",
                "50 / 600 ms",
            )
            ms_per_256_cells = metrics["heat_first_pass_ms"] * 256 / metrics["heat_cells"]
            print_row(
                f"Heatmap first pass: all {metrics['heat_cells']:.0f} cells / per 256",
                f"{metrics['heat_first_pass_ms']:.0f} / {ms_per_256_cells:.0f} ms",
                "150 ms",
            )
            print_row("CPU usage when idle", f"{metrics['idle_cpu_pct']:.2f} %", "none")


def benchmark_recompile(temp_directory):
    explorer = Explorer("--backend cuda", CUDA_CACHE_DISABLE="1")
    explorer.wait_for_text("converged")
    latencies_ms = []
    for menu_key in "ttto":
        explorer.send_keys(menu_key)
        time.sleep(0.05)
        start_seconds = time.monotonic()
        explorer.send_keys("j\r")
        explorer.wait_for_text("sampled", "refining", "finishing", "converged")
        latencies_ms.append(1000 * (time.monotonic() - start_seconds))
        explorer.wait_for_text("converged")
    explorer.quit()
    print_row(
        "Type or op change to results, compiler cache off, median / max",
        f"{statistics.median(latencies_ms):.0f} / {max(latencies_ms):.0f} ms",
        "150 ms",
    )


def get_used_gpu_memory_mb():
    return float(
        run_command(
            ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-i", 0]
        ).stdout
    )


def benchmark_gpu_memory(temp_directory):
    explorer = Explorer("--backend cuda")
    explorer.wait_for_text("converged")
    explorer_memory_mb = get_used_gpu_memory_mb()
    explorer.quit()
    if os.fork() == 0:
        os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "1"
        driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        driver.cuInit(0)
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        print_row(
            "GPU memory at the defaults, excluding an empty context",
            f"{explorer_memory_mb - get_used_gpu_memory_mb():.0f} MB",
            "64 MB",
        )
        os._exit(0)
    os.wait()


def benchmark_idle_release(temp_directory):
    explorer = Explorer("--backend cuda")
    explorer.wait_for_text("converged")
    start_seconds = time.monotonic()
    while explorer.get_worker_pids() and time.monotonic() - start_seconds < 70:
        time.sleep(0.2)
    release_seconds, start_seconds = time.monotonic() - start_seconds, time.monotonic()
    explorer.send_keys("l")
    explorer.wait_for_text("refining", "finishing", "converged")
    print_row(
        "Idle time to GPU release / next key to curve",
        f"{release_seconds:.0f} s / {time.monotonic() - start_seconds:.2f} s",
        "60 s",
    )
    explorer.quit()


def benchmark_batch(temp_directory):
    run_atomscope(TEN_POINT_FLAGS)
    median_seconds = statistics.median(
        run_atomscope(TEN_POINT_FLAGS).elapsed_seconds for _ in range(5)
    )
    print_row(
        "10 points, process wall time, median of 5",
        f"{median_seconds:.3f} s",
        "0.36 s",
    )
    print_row(
        "  with the compiler cache off",
        f"{run_atomscope(TEN_POINT_FLAGS, CUDA_CACHE_DISABLE='1').elapsed_seconds:.3f} s",
    )
    curve_seconds = [
        run_atomscope(f"--batch --precision {percent}").elapsed_seconds for percent in (1, 2)
    ]
    print_row(
        "Default curve (66 points), wall time at 1 % / 2 % precision",
        f"{curve_seconds[0]:.2f} / {curve_seconds[1]:.2f} s",
    )
    print_row(
        "Peak red throughput",
        f"{max(get_throughputs(run_atomscope(TEN_POINT_FLAGS).rows)):.0f} Gop/s",
        "600 Gop/s",
    )
    warp_counts = ",".join(
        str(max(1, get_max_warps() * warps_of_64 // 64))
        for warps_of_64 in (1, 2, 3, 5, 8, 12, 16, 22, 32, 40, 54, 64)
    )
    large_sweep = run_atomscope(
        f"--batch --conflict all --stride all --warps {warp_counts} --format csv"
    )
    extra_memory_mb = large_sweep.peak_mb - run_atomscope(TEN_POINT_FLAGS).peak_mb
    print_row(
        f"{len(large_sweep.rows):,} points: time, and host memory relative to 10 points",
        f"{large_sweep.elapsed_seconds:.1f} s, {extra_memory_mb:+.0f} MB",
        "30 s for 10,000, constant memory",
    )
    print_row(
        "Batch: mean time per verified point at 1 % precision",
        f"{1000 * large_sweep.elapsed_seconds / len(large_sweep.rows):.2f} ms",
        "3 ms",
    )


@functools.cache
def compare_with_reference():
    """Returns (kernel, flags, measured Gop/s, reference Gop/s) for seeded random points."""
    with tempfile.TemporaryDirectory() as temp_directory:
        reference_path = Path(temp_directory) / "reference"
        compiler_process = start_nvcc(SOURCE_DIR / "tests/bench/reference.cu", reference_path)
        flag_lines = random_knobs.generate_flag_lines("plain", 150, SEED, get_max_warps())
        compiler_process.wait()
        results = measure_points(flag_lines)
        columns = "kernel type conflict warps stride targets lanes footprint work".split()
        reference_output = run_command(
            [reference_path],
            "".join(" ".join(row[column] or "0" for column in columns) + "\n" for row in results),
        )
    return list(
        zip(
            (result["kernel"] for result in results),
            flag_lines.splitlines(),
            get_throughputs(results),
            map(float, reference_output.stdout.split()),
        )
    )


def print_agreement_row(name, comparisons):
    pairs = [(measured, reference) for _, _, measured, reference in comparisons]
    print_row(
        f"Reference, {len(pairs)} points of {name}: within 3 % / 10 %",
        f"{compute_percent_within(pairs, 3):.0f} / {compute_percent_within(pairs, 10):.0f} %, "
        f"max {compute_max_error_percent(pairs):.0f} %",
        "90 / 100 %",
    )


def benchmark_reference_agreement(temp_directory):
    comparisons = compare_with_reference()
    for name, kernels in ("red and atom", ("red", "atom")), ("plain", ("plain",)):
        print_agreement_row(name, [row for row in comparisons if row[0] in kernels])
    if os.environ.get("BENCH_VERBOSE"):
        for _, flags, measured, reference in comparisons:
            if abs(measured / reference - 1) > 0.03:
                print(f"    {measured:9.4g} {reference:9.4g} {measured / reference:5.2f} {flags}")


def benchmark_repeatability(temp_directory):
    flag_lines = random_knobs.generate_flag_lines("plain", 100, SEED + 1, get_max_warps())
    runs = [measure_points(flag_lines, "--seed", seed) for seed in range(13)]
    print_row(
        "Repeating a sweep in a new process: within 2 %",
        f"{compute_percent_within(list(zip(*map(get_throughputs, runs[:2]))), 2):.0f} %",
        "90 %",
    )
    interval_covers = []
    for results in zip(*runs):
        for index, result in enumerate(results):
            peer_median = statistics.median(get_throughputs(results[:index] + results[index + 1 :]))
            interval_covers.append(
                float(result["gops_low"]) <= peer_median <= float(result["gops_high"])
            )
    print_row(
        "95 % intervals that contain the median of 12 other processes",
        f"{100 * statistics.mean(interval_covers):.0f} %",
        "95 %",
    )
    coarse_timer_results = measure_points(flag_lines, ATOMSCOPE_TIMER_TICK_NS="1000")
    pairs = [
        pair
        for pair, result in zip(
            zip(get_throughputs(coarse_timer_results), get_throughputs(runs[0])),
            coarse_timer_results,
        )
        if result["kernel"] != "plain"
    ]
    print_row(
        "With a 1 us timer tick, red and atom: within 3 %",
        f"{compute_percent_within(pairs, 3):.0f} %, max {compute_max_error_percent(pairs):.0f} %",
    )


def benchmark_shared_gpu(temp_directory):
    def measure_curves(explorer_count):
        explorers = [Explorer("--backend cuda") for _ in range(explorer_count)]
        saved_results = []
        for step, key in enumerate(["", "l", "j", "j"]):
            for explorer in explorers if key else ():
                explorer.send_keys(key)
            for explorer in explorers:
                explorer.wait_for_text("converged")
            for index, explorer in enumerate(explorers if key else ()):
                saved_results += [
                    (step, result)
                    for result in explorer.save_results(
                        temp_directory / f"{explorer_count}-{index}-{step}.csv"
                    )
                ]
        for explorer in explorers:
            explorer.quit()
        return [
            (
                (step, result["kernel"], result["conflict"], result["warps"], result["stride"]),
                result,
            )
            for step, result in saved_results
        ]

    exclusive_results, shared_results = dict(measure_curves(1)), measure_curves(8)
    is_within_tolerance = [
        abs(float(result["gops"]) / float(exclusive_results[key]["gops"]) - 1) <= 0.05
        for key, result in shared_results
    ]
    is_disturbed = [int(result["disturbed"]) > 0 for _, result in shared_results]
    accepted_percent = 100 * statistics.mean(map(max, is_within_tolerance, is_disturbed))
    print_row(
        f"8 explorers, {len(shared_results)} points: within 5 % / or flagged disturbed",
        f"{100 * statistics.mean(is_within_tolerance):.1f} / {accepted_percent:.1f} %",
        "100 % (second value)",
    )


def benchmark_model(temp_directory):
    results = [
        result
        for result in measure_points(
            random_knobs.generate_flag_lines("main", 200, SEED + 2, get_max_warps())
        )
        if result["status"] == "ok"
    ]
    relative_errors = [
        abs(float(result["model_gops"] or "inf") / float(result["gops"]) - 1) for result in results
    ]
    outlier_percent = 100 * statistics.mean(error > 0.25 for error in relative_errors)
    print_row(
        f"Model on {len(relative_errors)} random points: median error / over 25 %",
        f"{100 * statistics.median(relative_errors):.1f} % / {outlier_percent:.0f} %",
        "10 %",
    )


def benchmark_histogram(temp_directory):
    tuning_cases = [
        (bin_count, distribution, 1)
        for bin_count in (256, 4096, 65536, 2**20)
        for distribution in ("uniform", "zipf", "sorted", "constant")
    ]
    holdout_cases = [
        (1000, "zipf", 0.6),
        (50257, "zipf", 1.3),
        (200000, "uniform", 1),
        (3000000, "zipf", 0.9),
    ]
    start_nvcc(SOURCE_DIR / "tests/bench/histogram.cu", temp_directory / "histogram").wait()
    timer_process = subprocess.Popen(
        [temp_directory / "histogram"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        bufsize=1,
    )

    def send_command(command, case, path):
        print(command, *case, path, file=timer_process.stdin)
        return timer_process.stdout.readline().split() or sys.exit(
            f"the histogram process did not respond to {command}"
        )

    builds, advise_runs = [], []
    for index, case in enumerate(tuning_cases + holdout_cases):
        (temp_directory / "indices.npy").write_bytes(build_npy_header(2**26))
        send_command("write", case, temp_directory / "indices.npy")
        advise_runs.append(
            run_atomscope(
                f"advise {temp_directory}/indices.npy --export {temp_directory}/{index}.cu"
            )
        )
        if os.environ.get("BENCH_VERBOSE"):
            print(
                case, f"{advise_runs[-1].elapsed_seconds:.2f} s", advise_runs[-1].stdout, sep="\n"
            )
        kernel = re.search(r"^Use (\S+):|^Undecided between (\S+)", advise_runs[-1].stdout, re.M)
        builds.append(
            (
                kernel[1] or kernel[2],
                start_nvcc(
                    temp_directory / f"{index}.cu",
                    temp_directory / f"{index}.so",
                    "-shared",
                    "-Xcompiler=-fPIC",
                ),
            )
        )
    ratios = []
    for _, build in builds:
        build.wait()
    for index, (case, (kernel, _)) in enumerate(zip(tuning_cases + holdout_cases, builds)):
        generated_gops, cub_gops = map(
            float, send_command("time", case, temp_directory / f"{index}.so")
        )
        ratios.append(generated_gops / cub_gops)
        skew = f" {case[2]}" if case[1] == "zipf" else ""
        print_row(
            f"  {case[0]:,} bins, {case[1]}{skew}: {kernel} / CUB",
            f"{generated_gops:.0f} / {cub_gops:.1f} = {generated_gops / cub_gops:.2f}x",
        )
    timer_process.communicate()
    for name, selected_ratios, target in (
        ("16 cases", ratios[:16], "6.3x / 1.5x"),
        ("4 holdout cases", ratios[16:], ""),
    ):
        print_row(
            f"Against CUB, {name}: geometric mean / min",
            f"{statistics.geometric_mean(selected_ratios):.2f}x / {min(selected_ratios):.2f}x",
            target,
        )
    advise_seconds = [advise_run.elapsed_seconds for advise_run in advise_runs]
    print_row(
        "advise on 2^26 indices, median / max",
        f"{statistics.median(advise_seconds):.2f} / {max(advise_seconds):.2f} s",
        "3 s",
    )
    advise_peak_mb = max(advise_run.peak_mb for advise_run in advise_runs)
    print_row(
        "  host memory relative to a batch run",
        f"{advise_peak_mb - run_atomscope(TEN_POINT_FLAGS).peak_mb:.0f} MB",
        "512 MB",
    )


def benchmark_scatter(temp_directory):
    if importlib.util.find_spec("torch"):
        subprocess.run(
            [sys.executable, SOURCE_DIR / "tests/bench/scatter.py"], cwd=temp_directory, check=True
        )
    else:
        print("SKIPPED the scatter section: PyTorch is not installed")


def benchmark_host_scaling(temp_directory):
    def measure_scaling(label, build_flags):
        base_seconds, scaled_seconds = (
            min(run_atomscope(build_flags(scale)).elapsed_seconds for _ in range(3))
            for scale in (1, 10)
        )
        print_row(
            f"{label}: 1x / 10x input",
            f"{1000 * base_seconds:.0f} / {1000 * scaled_seconds:.0f} ms",
            "at most 10x",
        )

    header, *recorded_rows = run_atomscope("--batch --replay h100 --format csv").stdout.splitlines()
    offset_column, rng = header.split(",").index("offset"), random.Random(SEED)
    for scale in 1, 10:
        with (temp_directory / f"{scale}.csv").open("w") as file:
            print(header, file=file)
            for copy_index, line in itertools.product(range(scale), recorded_rows):
                cells = line.split(",")
                cells[offset_column] = str(int(cells[offset_column]) + 100 * copy_index)
                print(",".join(cells), file=file)
        (temp_directory / f"{scale}.txt").write_text(
            "".join(f"{rng.randrange(10**6)}\n" for _ in range(10**6)) * scale
        )
    measure_scaling(
        f"Replay, opening {len(recorded_rows):,} rows",
        lambda scale: f"--batch --replay {temp_directory}/{scale}.csv --conflict 1",
    )
    measure_scaling(
        "compare, same row count in both files",
        lambda scale: f"compare {temp_directory}/{scale}.csv {temp_directory}/{scale}.csv",
    )
    input_mb = (temp_directory / "1.txt").stat().st_size / 1e6
    measure_scaling(
        f"inspect, 10^6 indices in {input_mb:.1f} MB of text",
        lambda scale: f"inspect {temp_directory}/{scale}.txt",
    )
    measure_scaling(
        "CPU backend, 10 points",
        lambda scale: f"--batch --backend cpu --kernel red --samples 20 --conflict 1:{10 * scale}",
    )


GPU_SECTIONS = {
    "summary": benchmark_summary,
    "explorer": benchmark_explorer,
    "new_type": benchmark_recompile,
    "memory": benchmark_gpu_memory,
    "release": benchmark_idle_release,
    "batch": benchmark_batch,
    "agreement": benchmark_reference_agreement,
    "repeats": benchmark_repeatability,
    "sharing": benchmark_shared_gpu,
    "model": benchmark_model,
    "histogram": benchmark_histogram,
    "report": benchmark_report,
    "trace_counts": benchmark_trace_counts,
    "trace_slowdown": benchmark_trace_slowdown,
    "commands": benchmark_commands,
    "scatter": benchmark_scatter,
}
HOST_SECTIONS = {"no_gpu": benchmark_host_scaling}


def select_sections():
    if BACKEND == "cpu":
        return {"explorer": benchmark_explorer}
    devices_result = subprocess.run([ATOMSCOPE, "devices"], capture_output=True, text=True)
    print(
        devices_result.stdout.strip()
        or f"SKIPPED the GPU sections: {devices_result.stderr.splitlines()[0]}"
    )
    return {**GPU_SECTIONS, **HOST_SECTIONS} if devices_result.returncode == 0 else HOST_SECTIONS


def main():
    for name, run_section in select_sections().items():
        if name in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as temp_directory:
                run_section(Path(temp_directory))


if __name__ == "__main__":
    main()
