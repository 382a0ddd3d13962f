"""Workloads whose output must not change under the shim. Usage: frameworks.py NAME"""

import sys


def need_card(is_used):
    """A framework is often installed in its build for CPUs."""
    if not is_used:
        print("lacks: this build of the framework does not use the card", file=sys.stderr)
        sys.exit(77)


def torch_training():
    import torch

    need_card(torch.cuda.is_available())
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    layers = (
        torch.nn.Conv2d(3, 8, 3),
        torch.nn.ReLU(),
        torch.nn.Flatten(),
        torch.nn.Linear(288, 4),
    )
    model = torch.nn.Sequential(*layers).cuda()
    optimiser = torch.optim.Adam(model.parameters())
    images = torch.randn(16, 3, 8, 8).pin_memory().cuda(non_blocking=True)
    for _ in range(5):
        optimiser.zero_grad()
        loss = model(images).square().mean()
        loss.backward()
        optimiser.step()
        print(loss.item())


def torch_graph():
    import torch

    values = torch.arange(64.0, device="cuda").view(8, 8)
    print((values @ values).sum().item())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = (values @ values).sum()
    values += 1
    graph.replay()
    print(total.item())


def torch_hoard():
    import torch

    need_card(torch.cuda.is_available())
    kept = []
    try:
        while len(kept) < 16:
            kept.append(torch.ones(64 << 20, dtype=torch.uint8, device="cuda"))  # at: hoard
    except torch.cuda.OutOfMemoryError:
        pass
    print(len(kept), all(block[-1].item() == 1 for block in kept))


def torch_cache():
    """The first block is only in the cache by the time that the second does not fit beside it."""
    import torch

    for mebibytes in (200, 250):
        print(torch.ones(mebibytes << 20, dtype=torch.uint8, device="cuda")[-1].item())


def cupy_kernels():
    import cupy

    values = cupy.array(range(4096), dtype=cupy.float32)  # through the pinned pool
    source = 'extern "C" __global__ void twice(float *v) { v[threadIdx.x] *= 2; }'
    cupy.RawKernel(source, "twice")((1,), (1024,), (values,))
    square = values.reshape(64, 64)
    print((square @ square).sum(), abs(cupy.fft.fft(values)).max(), cupy.sort(-values)[0])


def jax_gradient():
    import jax

    need_card(jax.default_backend() == "gpu")

    def loss(values):
        return jax.numpy.tanh(values @ values).sum()

    print(jax.jit(jax.grad(loss))(jax.numpy.eye(32)).sum())


globals()[sys.argv[1]]()
