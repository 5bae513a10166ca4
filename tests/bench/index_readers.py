#!/usr/bin/env python3
"""Prints the CPU time of `atomscope inspect` for each index format. It needs no GPU.

Each format is timed at two sizes, a factor of 10 apart. The time includes the statistics.
"""

import array
import gzip
import io
import json
import random
import resource
import struct
import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import ATOMSCOPE, build_npy_header

ROW_COUNT = 4_000_000
REPEAT_COUNT = 3


def format_rows(template, values):
    return "".join(template.format(value, row) for row, value in enumerate(values, 1)).encode()


def create_npy(values, typecode="q", descr="<i8", is_fortran=False):
    header = build_npy_header(1000, len(values) // 1000, descr=descr, is_fortran=is_fortran)
    return header + array.array(typecode, values).tobytes()


def create_npz(values):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("indices.npy", create_npy(values))
    return output.getvalue()


def create_safetensors(values):
    tensor = {"dtype": "I64", "shape": [len(values)], "data_offsets": [0, 8 * len(values)]}
    header = json.dumps({"indices": tensor}).encode()
    return struct.pack("<Q", len(header)) + header + array.array("q", values).tobytes()


def create_matrix_market(values):
    header = f"%%MatrixMarket matrix coordinate real symmetric\n{ROW_COUNT} {ROW_COUNT} "
    return f"{header}{len(values)}\n".encode() + format_rows("{1} {0} 0.25\n", values)


def create_dimacs(values):
    return f"p sp {ROW_COUNT} {len(values)}\n".encode() + format_rows("a {1} {0} 10\n", values)


def create_table_writer(template, header=b""):
    return lambda values: header + format_rows(template, values)


# Label, flags, and the function that returns the file's content.
FORMATS = [
    ("text, one index per line", "", create_table_writer("{}\n")),
    ("text, one line", "", create_table_writer("{} ")),
    ("text, numpy.savetxt's %.18e", "", create_table_writer("{:.18e}\n")),
    ("CSV, numbers", "--column 2", create_table_writer("{1},{0},0.25\n")),
    ("CSV, quoted text", "--column 2", create_table_writer('{1},{0},"Lima, Peru"\n')),
    ("CSV, string keys", "--column k --remap", create_table_writer("{1},user{0}\n", b"n,k\n")),
    ("text, gzip", "", lambda values: gzip.compress(format_rows("{}\n", values), 1)),
    ("Matrix Market, symmetric", "--column 1", create_matrix_market),
    ("DIMACS", "--column 3", create_dimacs),
    ("JSON", "", lambda values: json.dumps(values).encode()),
    ("raw u32", "--dtype u32", lambda values: array.array("I", values).tobytes()),
    (".npy s64", "--column all", create_npy),
    (".npy s64, remapped", "--column all --remap", create_npy),
    (".npy s64, Fortran order", "--column all", lambda values: create_npy(values, is_fortran=True)),
    (".npy f32", "--column all", lambda values: create_npy(values, "f", "<f4")),
    (".npz, deflated", "--column all", create_npz),
    ("safetensors s64", "", create_safetensors),
]


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_cpu_seconds(path, flags):
    start_seconds = get_child_cpu_seconds()
    command = [ATOMSCOPE, "inspect", path, *flags.split()]
    subprocess.run(command, check=True, capture_output=True)
    return get_child_cpu_seconds() - start_seconds


def main():
    generator = random.Random(1)
    inputs = [
        generator.choices(range(1, row_count // 4), k=row_count)
        for row_count in (ROW_COUNT // 10, ROW_COUNT)
    ]
    print(f"{f'{ROW_COUNT:,} indices':<30}{'MB':>7}{'CPU s':>8}{'MB/s':>7}{'10x cost':>10}")
    with tempfile.TemporaryDirectory() as temp_directory:
        path = Path(temp_directory) / "indices"
        for label, flags, create_content in FORMATS:
            cpu_seconds = []
            for values in inputs:
                megabytes = path.write_bytes(create_content(values)) / 1e6
                cpu_seconds.append(
                    min(measure_cpu_seconds(path, flags) for _ in range(REPEAT_COUNT))
                )
            small_seconds, seconds = cpu_seconds
            print(
                f"{label:<30}{megabytes:>7.0f}{seconds:>8.3f}{megabytes / seconds:>7.0f}"
                f"{seconds / small_seconds:>9.1f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
