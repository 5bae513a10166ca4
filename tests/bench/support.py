"""Benchmark helpers: run atomscope, parse its results, and print report rows."""

import csv
import fcntl
import io
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from dataclasses import dataclass
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ["BUILD_DIR"])
ATOMSCOPE = os.environ["ATOMSCOPE"]


def print_row(label, measurement, target=""):
    print(f"{label:<66}{measurement:>24}   {target}".rstrip(), flush=True)


@dataclass
class ProcessResult:
    stdout: str
    elapsed_seconds: float
    peak_mb: float  # maximum resident set size of any process in the tree

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.stdout)))


def run_command(command, stdin="", **environment):
    start_seconds = time.monotonic()
    process = subprocess.Popen(
        [str(argument) for argument in command],
        stdin=subprocess.PIPE,
        text=True,
        stdout=subprocess.PIPE,
        env={**os.environ, **environment},
    )
    process.stdin.write(stdin)
    process.stdin.close()
    text = process.stdout.read()
    _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        sys.exit(f"{command} failed with wait status {wait_status}")
    return ProcessResult(text, time.monotonic() - start_seconds, usage.ru_maxrss / 1024)


def run_atomscope(flags, **environment):
    return run_command([ATOMSCOPE, *flags.split()], **environment)


def measure_points(flag_lines, *flags, **environment):
    """Measures one point per line of flag_lines in a single process; returns the CSV rows."""
    return run_command([BUILD_DIR / "tests/gpu/measure", *flags], flag_lines, **environment).rows


def build_npy_header(*shape, descr="<u4", is_fortran=False):
    header = repr({"descr": descr, "fortran_order": is_fortran, "shape": shape}).ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()


def start_nvcc(source, output, *flags):
    return subprocess.Popen(
        ["nvcc", "-O2", "-std=c++17", "-arch=native", *flags, "-o", output, source]
    )


def compute_percent_within(pairs, tolerance_percent):
    """Returns the percentage of (measured, reference) pairs within tolerance_percent."""
    return (
        100
        * sum(
            abs(measured / reference - 1) <= tolerance_percent / 100
            for measured, reference in pairs
        )
        / len(pairs)
    )


def compute_max_error_percent(pairs):
    return 100 * max(abs(measured / reference - 1) for measured, reference in pairs)


class Explorer:
    """Runs the explorer on an 80x24 pseudo-terminal."""

    def __init__(self, flags="", **environment):
        self.pid, self.terminal_fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
            os.execve(
                ATOMSCOPE,
                [ATOMSCOPE, *flags.split()],
                {**os.environ, "TERM": "xterm-256color", **environment},
            )
        os.set_inheritable(self.terminal_fd, False)
        self.output = b""

    def send_keys(self, keys):
        while select.select([self.terminal_fd], [], [], 0)[0]:
            os.read(self.terminal_fd, 65536)
        self.output = b""
        os.write(self.terminal_fd, keys.encode())

    def wait_for_text(self, *substrings):
        while not any(substring.encode() in self.output for substring in substrings):
            if not select.select([self.terminal_fd], [], [], 60)[0]:
                sys.exit(f"no explorer output for 60 s while waiting for {substrings}")
            self.output += os.read(self.terminal_fd, 65536)

    def save_results(self, path):
        self.send_keys(f"s\x15{path}\r")
        while not path.exists():
            time.sleep(0.01)
        return list(csv.DictReader(path.open()))

    def get_worker_pids(self):
        return Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()

    def quit(self):
        os.close(self.terminal_fd)
        os.waitpid(self.pid, 0)
