"""PyTorch's side of the `gpu` suite, timed as `cases.rs` times Kernlet's.

Usage: peer.py GPU_NAME CASE,SIZE,...  It prints the best time of each case, in seconds.
"""

import math
import sys
import time
from collections.abc import Callable

ABSENT = 3
SAMPLE_SECONDS = 0.05
SAMPLES = 10

try:
    import torch  # type: ignore[import-not-found, unused-ignore]
except ImportError:
    print("PyTorch is not installed")
    sys.exit(ABSENT)


def best_time(work: Callable[[], object]) -> float:
    def sample(repeats: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / repeats

    best = sample(1)
    for _ in range(SAMPLES):
        best = min(best, sample(math.ceil(SAMPLE_SECONDS / best)))
    return best


def centred(*shape: int) -> torch.Tensor:
    return torch.rand(shape, device="cuda") - 0.5


def check(got: torch.Tensor, wanted: torch.Tensor, relative: float, absolute: float) -> None:
    torch.testing.assert_close(got.double(), wanted, rtol=relative, atol=absolute)


def saxpy(length: int) -> float:
    x, y = centred(length), centred(length)
    wanted = y.double() + 0.5 * x.double()
    check(y.add_(x, alpha=0.5), wanted, 0, 1e-6)
    return best_time(lambda: y.add_(x, alpha=0.5))


def total(length: int) -> float:
    x = centred(length) + 0.5
    check(x.sum(), x.double().sum(), 1e-5, 0)
    return best_time(x.sum)


def softmax(rows: int, length: int) -> float:
    x = 8 * centred(rows, length)
    check(x.softmax(-1), x.double().softmax(-1), 1e-5, 0)
    return best_time(lambda: x.softmax(-1))


def matmul(dtype: torch.dtype, m: int, n: int, k: int) -> float:
    """cuBLAS adds `f16` products in `f32` too, and then has half as many bytes to store."""
    a, b = centred(m, k).to(dtype), centred(k, n).to(dtype)
    c = torch.empty((m, n), dtype=dtype, device="cuda")
    seconds = best_time(lambda: torch.mm(a, b, out=c))
    # With TF32 the error would be several times this.
    check(c, a.double() @ b.double(), torch.finfo(dtype).eps, 3e-7 * k)
    return seconds


CASES: dict[str, Callable[..., float]] = {
    "saxpy": saxpy,
    "sum": total,
    "softmax": softmax,
    "matmul_f32_4096": lambda *sizes: matmul(torch.float32, *sizes),
    "matmul_f16_4096": lambda *sizes: matmul(torch.float16, *sizes),
}


def main(gpu: str, *cases: str) -> None:
    names = [torch.cuda.get_device_name(number) for number in range(torch.cuda.device_count())]
    if gpu not in names:
        print(f"PyTorch has no CUDA device called {gpu}")
        sys.exit(ABSENT)
    torch.cuda.set_device(names.index(gpu))
    torch.set_float32_matmul_precision("highest")
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    for case in cases:
        name, *sizes = case.split(",")
        print(CASES[name](*map(int, sizes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
