"""Tests the modules of `atomscope code --as torch` on shapes that they were not made for."""

import itertools
import os
import subprocess
import types
import unittest
from concurrent.futures import ThreadPoolExecutor

import torch
from torch.autograd import forward_ad

GUARD_LENGTH = 64
SHAPES = ((0, 3), (1, 1), (5, 2), (1000, 7), (8192, 4096), (70001, 301), (30011, 100003))
ROW_FORMS = (("f32", 1), ("bf16", 1), ("f32", 3), ("f16", 6), ("bf16", 8), ("f64", 2))
ROW_FORMS += (("s32", 4), ("u64", 1), ("bf16", 127), ("f32", 260))
STRATEGIES = ("vector", "vector --copies 4", "bulk", "segment", "segment --copies 32", "rowcache")
STRATEGIES += ("rowcache --copies 4", "tile", "tile --copies 4", "sort", "partition", "fixed")
STRATEGIES += ("partition --copies 4",)
KERNELS = ("private --targets 999", "cache --targets 999", "replicate --targets 999", "warp")


def load_module(kernel, type_name, width):
    """Returns None if the kernel does not support the type or width."""
    flags = f"code --as torch --kernel {kernel} --type {type_name} --width {width}".split()
    flags += ["--arch", "sm_{}{}".format(*torch.cuda.get_device_capability())]
    result = subprocess.run([os.environ["ATOMSCOPE"], *flags], capture_output=True, text=True)
    if result.returncode:
        return None
    module = types.ModuleType(f"{kernel}, {type_name} x {width}")
    exec(result.stdout, module.__dict__)
    row = torch.zeros(1, width, device="cuda", dtype=module.DTYPE)
    module.scatter(row.clone(), torch.zeros(1, device="cuda", dtype=torch.int64), row)
    return module


def copy_with_offset(tensor, offset):
    """Returns a buffer of sevens, and a view of it that has the contents of `tensor`."""
    buffer = tensor.new_full((tensor.numel() + 2 * GUARD_LENGTH,), 7)
    view = buffer[GUARD_LENGTH + offset :][: tensor.numel()].view(tensor.shape)
    return buffer, view.copy_(tensor)


def generate_indices(count, row_count, distribution):
    index = torch.randint(-1, row_count + 1, (count,), device="cuda")  # includes invalid indices
    if distribution == "skewed":
        index[torch.rand(count, device="cuda") < 0.05] = row_count - 1
        index[3::1001] += 1 << 32
    return index.sort()[0] if distribution == "sorted" else index


def generate_exact_values(index, width, dtype):
    """Returns values of -1, 0 and 1 whose sums are exact in any order, even in bf16."""
    _, inverse, counts = index.unique(return_inverse=True, return_counts=True)
    limit = 100 if dtype.itemsize == 2 else 1 << 20
    is_nonzero = torch.rand(len(index), width, device="cuda") * counts[inverse, None] < limit
    return (is_nonzero * (torch.randint(2, is_nonzero.shape, device="cuda") * 2 - 1)).to(dtype)


def compute_reference(out, index, source):
    is_valid = (index >= 0) & (index < len(out))
    return out.double().index_add(0, index[is_valid], source[is_valid].double())


class KernelTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        forms = [(kernel, *form) for kernel in STRATEGIES for form in ROW_FORMS]
        forms += [(kernel, *form) for kernel in KERNELS for form in (("f32", 1), ("s32", 4))]
        forms += [("packed --targets 100003", "s32", 1)]
        with ThreadPoolExecutor(os.cpu_count()) as executor:
            modules = executor.map(lambda form: load_module(*form), forms)
            cls.modules = [module for module in modules if module]
        assert len(cls.modules) > 100

    def test_any_shape_and_alignment(self):
        torch.manual_seed(1)
        for (count, row_count), distribution, offset in itertools.product(
            SHAPES, ("uniform", "skewed", "sorted"), (0, 1)
        ):
            index = copy_with_offset(generate_indices(count, row_count, distribution), offset)[1]
            forms = {(module.DTYPE, module.WIDTH) for module in self.modules}
            for dtype, width in forms:
                source = copy_with_offset(generate_exact_values(index, width, dtype), offset)[1]
                initial = torch.ones(row_count, width, device="cuda", dtype=dtype)
                reference = compute_reference(initial, index, source).to(dtype)
                expected_buffer = copy_with_offset(reference, offset)[0]
                for module in self.modules:
                    if (module.DTYPE, module.WIDTH) == (dtype, width):
                        with self.subTest(
                            (module.__name__, count, row_count, distribution, offset)
                        ):
                            buffer, out = copy_with_offset(initial, offset)
                            module.scatter(out, index, source)
                            self.assertTrue(torch.equal(buffer, expected_buffer))

    def test_more_rows_than_the_partitions_cover(self):
        index = generate_indices(100_000, 40_000_000, "skewed")
        for module in self.modules:
            if module.WIDTH == 1:
                with self.subTest(module.__name__):
                    source = generate_exact_values(index, 1, module.DTYPE)
                    out = source.new_zeros(40_000_000, 1)
                    expected = compute_reference(out, index, source).to(module.DTYPE)
                    self.assertTrue(torch.equal(module.scatter(out, index, source), expected))

    def test_rows_of_any_magnitude_and_non_finite_values(self):
        index = torch.arange(6000, device="cuda") % 60
        for module in self.modules:
            if module.DTYPE in (torch.float32, torch.float64, torch.bfloat16):
                with self.subTest(module.__name__):
                    source = torch.rand(len(index), module.WIDTH, device="cuda")
                    source = (source * 10.0 ** (index[:, None] - 30)).to(module.DTYPE)
                    source[1:4] = source.new_tensor([[torch.inf], [torch.nan], [torch.inf]])
                    source[63] = -torch.inf
                    out = source.new_zeros(60, module.WIDTH)
                    expected = compute_reference(out, index, source)
                    tolerance = 30 * torch.finfo(module.DTYPE).eps
                    actual = module.scatter(out, index, source).double()
                    torch.testing.assert_close(
                        actual, expected, rtol=tolerance, atol=0, equal_nan=True
                    )

    def test_fixed_has_the_same_bits_in_any_order(self):
        index, order = generate_indices(50_000, 9, "skewed"), torch.randperm(50_000, device="cuda")
        for module in self.modules:
            if module.__name__.startswith("fixed"):
                source = torch.randn(len(index), module.WIDTH, device="cuda").to(module.DTYPE)
                first, second = source.new_zeros(2, 9, module.WIDTH)
                module.scatter(first, index, source)
                module.scatter(second, index[order], source[order])
                self.assertTrue(torch.equal(first, second), module.__name__)


class InterfaceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scatter = staticmethod(load_module("sort", "f32", 6).scatter)

    def setUp(self):
        self.index = torch.randint(50, (4000,), device="cuda")
        self.source = torch.randint(-9, 9, (4000, 6), device="cuda").float()
        self.out = torch.zeros(50, 6, device="cuda")
        self.expected = self.out.index_add(0, self.index, self.source)

    def test_int32_indices_and_rows_of_two_dimensions(self):
        self.scatter(self.out.view(-1, 2, 3), self.index.int(), self.source.view(-1, 2, 3))
        self.assertTrue(torch.equal(self.out, self.expected))

    def test_strided_tensors(self):
        out, source = self.out.t().contiguous().t(), self.source.t().contiguous().t()
        self.assertIs(self.scatter(out, self.index.repeat_interleave(2)[::2], source), out)
        self.assertTrue(torch.equal(out, self.expected))

    def test_current_stream(self):
        source = torch.zeros_like(self.source)
        self.scatter(self.out, self.index, source)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(20_000_000)
            self.scatter(self.out, self.index, source.copy_(self.source))
            self.assertTrue(torch.equal(self.out, self.expected))

    def test_graph_capture(self):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.scatter(self.out, self.index, self.source)
        graph.replay()
        graph.replay()
        self.assertTrue(torch.equal(self.out, 2 * self.expected))

    def test_gradients(self):
        gradients = []
        for function in (self.scatter, lambda out, index, source: out.index_add_(0, index, source)):
            inputs = [tensor.clone().requires_grad_() for tensor in (self.out, self.source)]
            loss = function(inputs[0] * 3, self.index, inputs[1]).square().sum()
            gradients.append(torch.autograd.grad(loss, inputs))
        torch.testing.assert_close(*gradients, rtol=0, atol=0)

    def test_skipped_index_has_no_gradient(self):
        self.index[:2] = torch.tensor([-1, 50])
        self.scatter(self.out, self.index, self.source.requires_grad_()).sum().backward()
        self.assertEqual(self.source.grad[:3, 0].tolist(), [0, 0, 1])

    def test_autograd_detects_the_update(self):
        loss = (self.out * torch.ones(6, device="cuda", requires_grad=True)).sum()
        self.scatter(self.out, self.index, self.source)
        self.assertRaisesRegex(RuntimeError, "inplace", loss.backward)

    def test_transforms_that_would_omit_the_update_are_rejected(self):
        arguments = self.out, self.index, self.source
        with forward_ad.dual_level(), self.assertRaisesRegex(RuntimeError, "forward-mode"):
            self.scatter(*arguments)
        with self.assertRaisesRegex(RuntimeError, "torch.jit.trace"):
            torch.jit.trace(self.scatter, arguments)

    def test_invalid_arguments_change_nothing(self):
        out, index, source = self.out, self.index, self.source
        for arguments, message in (
            ((out, index, source.half()), "must be torch.float32"),
            ((out, index.short(), source), "int32 or torch.int64"),
            ((out, index.cpu(), source), "one CUDA device"),
            ((out.cpu(), index.cpu(), source.cpu()), "one CUDA device"),
            ((out, index[1:], source), r"shape \[3999, 6\]"),
            ((out.view(-1, 3), index, source), "rows of 6 elements"),
            ((out, index.view(-1, 2), source), "one dimension"),
            ((out.detach().requires_grad_(), index, source), "leaf"),
            ((out.detach().requires_grad_()[:], index, source), "leaf"),
        ):
            with self.subTest(message), self.assertRaisesRegex(Exception, message):
                self.scatter(*arguments)
        self.assertFalse(out.any())


if __name__ == "__main__":
    unittest.main()
