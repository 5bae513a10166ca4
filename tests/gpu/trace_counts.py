"""Traces the programs whose atomic updates are known, and compares their reports with the answers.

As a script, it prints each comparison and exits with 1 if any differs.
"""

import csv
import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TEST_DIRECTORY = Path(__file__).resolve().parent
COLUMNS = ("op", "type", "space", "updates", "distinct")


def run_atomscope(*arguments, **environment):
    command = [os.environ["ATOMSCOPE"], *arguments]
    return subprocess.check_output(command, text=True, env={**os.environ, **environment})


def compare_program(trace_path, command):
    """Returns (kernel, expected, recorded) for each line that `command` prints."""
    answers = run_atomscope("trace", "--force", "--output", trace_path, "--", *command)
    report = run_atomscope("report", trace_path, "--format", "csv", CUDA_VISIBLE_DEVICES="")
    rows = list(csv.DictReader(report.splitlines()))
    comparisons = []
    for kernel, expected in (line.split(" ", 1) for line in answers.splitlines()):
        sites = [" ".join(row[name] for name in COLUMNS) for row in rows if kernel in row["kernel"]]
        comparisons.append((kernel, expected, "; ".join(sites)))
    return comparisons


def compare_all_programs(known_executable, output_directory):
    """`known_executable` is trace_known.cu, compiled. Skips the frameworks that are missing."""
    commands = {"known": [known_executable]}
    for framework in "torch", "triton", "cupy":
        if importlib.util.find_spec(framework):
            commands[framework] = [
                sys.executable,
                TEST_DIRECTORY / "trace_frameworks.py",
                framework,
            ]
        else:
            print(f"{framework} is not installed", file=sys.stderr)
    trace_paths = [output_directory / f"{name}.trace" for name in commands]
    with ThreadPoolExecutor() as executor:
        results = executor.map(compare_program, trace_paths, commands.values())
    return [comparison for result in results for comparison in result]


if __name__ == "__main__":
    comparisons = compare_all_programs(sys.argv[1], Path.cwd())
    for kernel, expected, recorded in comparisons:
        print(f"{kernel}: {recorded}", "" if recorded == expected else f"(expected {expected})")
    sys.exit(not comparisons or any(expected != recorded for _, expected, recorded in comparisons))
