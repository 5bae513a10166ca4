"""Times the calls that commands.py exported. Usage: exported_call.py DIRECTORY SCALE

Prints the seconds from the import to the end of the first call, and then the microseconds per call
of the PyTorch module, of the CUDA function and of index_add_.
"""

import ctypes
import sys
from pathlib import Path

import numpy
import torch
from scatter import Case, import_module, measure_us

WIDTH = 24  # as in SCATTER_FLAGS of commands.py


def bind_cuda_function(library_path, out, index, source):
    function = ctypes.CDLL(str(library_path)).scatter
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    function.argtypes = [pointer, size, pointer, pointer, size, pointer, pointer, pointer]
    workspace_bytes = size()
    arguments = out.data_ptr(), len(out), index.data_ptr(), source.data_ptr(), len(index)
    function(*arguments, None, ctypes.byref(workspace_bytes), None)
    workspace = torch.empty(workspace_bytes.value + 1, dtype=torch.uint8, device="cuda")
    return lambda: function(*arguments, workspace.data_ptr(), ctypes.byref(workspace_bytes), None)


def main():
    directory, scale = Path(sys.argv[1]), sys.argv[2]
    index = torch.from_numpy(numpy.load(directory / f"{scale}.npy").astype("int32")).cuda()
    source = torch.randn(len(index), WIDTH, device="cuda")
    out = torch.zeros(int(index.max()) + 1, WIDTH, device="cuda")
    expected = torch.zeros_like(out).index_add_(0, index, source)
    case = Case("", index, len(out), WIDTH, "f32")
    print(import_module(case, directory / f"scatter{scale}.py"))
    for call in (
        lambda: case.scatter(out, index, source),
        bind_cuda_function(directory / f"scatter{scale}.so", out, index, source),
        lambda: out.index_add_(0, index, source),
    ):
        out.zero_()
        call()
        if not (out - expected).norm() < 1e-4 * expected.norm():
            sys.exit("an exported call differs from index_add_")
        print(measure_us(call))


if __name__ == "__main__":
    main()
