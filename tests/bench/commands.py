"""Times each command, as a whole process, on a base input and on one ten times its size.

Each input runs twice in a new compile cache directory: the first run is cold, and the second warm.
"""

import array
import importlib.util
import random
import sys
import tempfile
import time

from support import (
    ATOMSCOPE,
    SOURCE_DIR,
    Explorer,
    build_npy_header,
    print_row,
    run_atomscope,
    run_command,
    start_nvcc,
)

SCALES = (1, 10)
INDEX_COUNT, ROW_COUNT = 1_500_000, 30_000
TRACED_UPDATE_COUNT = 2_500_000
SCATTER_FLAGS = "--type f32 --width 24"


def print_timings(label, measure_seconds):
    """measure_seconds(scale, environment) returns the duration of one run."""
    cells = []
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as cache_directory:
            environment = {"CUDA_CACHE_PATH": cache_directory}
            cold_seconds, warm_seconds = (measure_seconds(scale, environment) for _ in range(2))
        cells.append(f"{cold_seconds:.2f} / {warm_seconds:.2f} s")
    print_row(label, *cells)


def print_command_timings(label, build_flags):
    print_timings(
        label,
        lambda scale, environment: run_atomscope(build_flags(scale), **environment).elapsed_seconds,
    )


def write_index_files(directory):
    rng = random.Random(5)
    rows = rng.sample(range(ROW_COUNT), ROW_COUNT)
    weights = [rank**-0.8 for rank in range(1, ROW_COUNT + 1)]
    indices = array.array("I", rng.choices(rows, weights, k=INDEX_COUNT)).tobytes()
    for scale in SCALES:
        header = build_npy_header(scale * INDEX_COUNT)
        (directory / f"{scale}.npy").write_bytes(header + scale * indices)


def write_lesson(path, stride_count):
    path.write_text(
        "claim: Stride 2 is slower than stride 1.\n"
        f"experiment: --kernel red,atom --conflict 0.2 --stride 1:{stride_count} --axis stride\n"
        "figure: dense = gops --kernel red --stride 1\n"
        "figure: sparse = gops --kernel red --stride 2\n"
        "figure: ratio = dense / sparse\n"
        "verdict: holds\nif: ratio > 1.02\nbecause: The ratio is {ratio}.\n"
        "verdict: does not hold\nbecause: The ratio is {ratio}.\n"
    )
    return path


def write_solutions(directory, file_count):
    """The files differ in a kernel name, so that each is compiled."""
    source = (SOURCE_DIR / "data/exercises/privatization/reference.cu").read_text()
    paths = [directory / f"student{number}.cu" for number in range(file_count)]
    for path in paths:
        path.write_text(f"{source}\n__global__ void {path.stem}() {{}}\n")
    return " ".join(map(str, paths))


def write_kernel(path, statement_count):
    statements = "".join(
        f"if (index % {divisor} == value) __nanosleep({divisor});\n"
        for divisor in range(3, 3 + statement_count)
    )
    path.write_text(
        "struct Kernel : Basics { __device__ void update(unsigned index, Value value) {\n"
        f"{statements}red(&table[index], value); }} }};\n"
    )
    return path


def measure_explorer_start(flags, environment):
    start_seconds = time.monotonic()
    explorer = Explorer(flags, **environment)
    explorer.wait_for_text("converged")
    elapsed_seconds = time.monotonic() - start_seconds
    explorer.quit()
    return elapsed_seconds


def print_measuring_commands(directory):
    print_timings(
        f"explorer on {INDEX_COUNT:,} indices, start to converged",
        lambda scale, environment: measure_explorer_start(
            f"--indices {directory}/{scale}.npy", environment
        ),
    )
    print_command_timings(
        "batch, 30 points",
        lambda scale: f"--batch --kernel red,atom,warp --conflict 2 --stride 1:{10 * scale}",
    )
    print_command_timings(
        "timeline, 3 warps per SM",
        lambda scale: f"timeline --kernel atom --conflict 20 --warps {3 * scale}",
    )
    print_command_timings(
        "lesson, 1 claim of 8 points",
        lambda scale: f"lesson {write_lesson(directory / 'lesson.txt', 4 * scale)} --batch",
    )
    print_command_timings(
        "exercise, 4 files",
        lambda scale: f"exercise privatization --batch {write_solutions(directory, 4 * scale)}",
    )
    print_command_timings(
        f"advise {SCATTER_FLAGS}, {INDEX_COUNT:,} indices",
        lambda scale: (
            f"advise {directory}/{scale}.npy {SCATTER_FLAGS} "
            f"--export {directory}/scatter{scale}.py --force"
        ),
    )


def print_tracing_commands(directory, program):
    def measure_added_seconds(scale, environment):
        command = [program, "max_u64", scale * TRACED_UPDATE_COUNT]
        launcher = [ATOMSCOPE, "trace", "--force", "--output", directory / f"{scale}.trace", "--"]
        traced, plain = (run_command(prefix + command, **environment) for prefix in (launcher, []))
        return traced.elapsed_seconds - plain.elapsed_seconds

    print_timings(f"trace, {TRACED_UPDATE_COUNT:,} updates: time added", measure_added_seconds)
    print_command_timings(
        "report on that trace", lambda scale: f"report {directory}/{scale}.trace --format csv"
    )


def print_host_commands(directory):
    print_command_timings(
        f"inspect, {INDEX_COUNT:,} indices", lambda scale: f"inspect {directory}/{scale}.npy"
    )
    for scale in SCALES:
        run_atomscope(
            f"--batch --conflict 0 --samples 6 --offset 1:{30 * scale} "
            f"--output {directory}/{scale}.csv"
        )
    print_command_timings(
        "compare, 90 rows per file",
        lambda scale: f"compare {directory}/{scale}.csv {directory}/{scale}.csv",
    )
    print_command_timings(
        "code --as sass, a kernel file of 10 statements",
        lambda scale: f"code --as sass --kernel {write_kernel(directory / 'user.cu', 10 * scale)}",
    )


def print_exported_calls(directory):
    if not importlib.util.find_spec("torch"):
        print("SKIPPED the exported calls: PyTorch is not installed")
        return
    for scale in SCALES:
        source = directory / f"scatter{scale}.cu"
        run_atomscope(f"advise {directory}/{scale}.npy {SCATTER_FLAGS} --export {source}")
    builds = [
        start_nvcc(path, path.with_suffix(".so"), "-shared", "-Xcompiler=-fPIC")
        for path in directory.glob("scatter*.cu")
    ]
    if any(build.wait() for build in builds):
        sys.exit("nvcc failed on an exported file")
    call_times_us = {}

    def measure_first_call(scale, environment):
        command = [sys.executable, SOURCE_DIR / "tests/bench/exported_call.py", directory, scale]
        seconds, *call_times_us[scale] = map(
            float, run_command(command, **environment).stdout.split()
        )
        return seconds

    print_timings("exported module, import to the end of the first call", measure_first_call)
    for column, name in enumerate(("module", "CUDA function", "index_add_, for comparison")):
        print_row(f"  one call: {name}", *(f"{call_times_us[s][column]:.0f} us" for s in SCALES))


def benchmark_commands(temp_directory):
    program = temp_directory / "atomic_workloads"
    build = start_nvcc(SOURCE_DIR / "tests/bench/atomic_workloads.cu", program, "-lineinfo")
    write_index_files(temp_directory)
    if build.wait():
        sys.exit("nvcc failed on atomic_workloads.cu")
    print_row("Commands, with a cold / warm compile cache", "base input", "10 times that")
    print_measuring_commands(temp_directory)
    print_tracing_commands(temp_directory, program)
    print_host_commands(temp_directory)
    print_exported_calls(temp_directory)
