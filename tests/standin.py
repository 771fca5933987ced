"""A stand-in for a GPU. It computes on the CPU, and fails as CUDA does when its tensors meet the CPU's, or NumPy.

Importing this registers the device for good, so only a process of its own does.
"""

import os
import types
from functools import partial

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

aten, PROCESS, operations = torch.ops.aten, os.getpid(), [0]
backend = types.SimpleNamespace(
    is_available=lambda: True,
    is_initialized=lambda: True,
    device_count=lambda: 1,
    current_device=lambda: 0,
    _is_in_bad_fork=lambda: False,
    manual_seed=torch.default_generator.manual_seed,
    manual_seed_all=torch.default_generator.manual_seed,
    get_rng_state=lambda device: torch.get_rng_state(),
    set_rng_state=lambda state, device: torch.set_rng_state(state),
    get_amp_supported_dtype=lambda: [torch.float16],
)
_setup_privateuseone_for_python_backend("standin", backend)
DEVICE = torch.device("standin", 0)


class Held(torch.Tensor):
    """A tensor on the stand-in."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        with torch.inference_mode(inner.is_inference()):
            layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset(), "dtype": inner.dtype}
            held = torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=DEVICE, **layout)
        held.inner = inner
        return held

    def tolist(self):
        return self.inner.tolist()

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("a tensor on the stand-in cannot become an array")
        return self.inner.numpy(force=True)

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return run(operation, *args, **kwargs or {})


def run(operation, *args, **kwargs):
    """Any operation that reads or makes a tensor on the stand-in."""
    assert os.getpid() == PROCESS, "a forked process used the device"
    operations[0] += 1
    name, checked = operation.overloadpacket.__name__, (args, kwargs)
    if name in ("index", "index_put", "index_put_", "_index_put_impl_"):  # indices may be on the CPU
        checked = args[:1] + args[2:]
    on_cpu = [x for x in tree_leaves(checked) if isinstance(x, torch.Tensor) and not isinstance(x, Held)]
    if name not in ("copy_", "_copy_from", "to", "_to_copy") and any(x.ndim for x in on_cpu):
        raise RuntimeError(f"{operation} was given tensors on two devices")
    if kwargs.get("generator") is not None:
        raise RuntimeError(f"{operation} was given the CPU's generator")
    if name == "_copy_from":
        return run(aten.copy_.default, args[1], args[0])
    leaves = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor | torch.device)]
    leaving = any(isinstance(x, torch.device) and x.type == "cpu" for x in leaves)
    given = {id(getattr(x, "inner", x)): x for x in leaves if operation._schema.is_mutable}

    def unwrap(x):
        return x.inner if isinstance(x, Held) else torch.device("cpu") if isinstance(x, torch.device) else x

    def wrap(x):
        return given[id(x)] if id(x) in given else Held(x) if isinstance(x, torch.Tensor) and not leaving else x

    return tree_map(wrap, operation(*tree_map(unwrap, args), **tree_map(unwrap, kwargs)))


# These make a tensor there, or fill one while torch passes over __torch_dispatch__.
library = torch.library.Library("aten", "IMPL")
ranges = aten.arange.default, aten.arange.start, aten.arange.start_step
for maker in (aten.empty.memory_format, aten.empty_strided.default, aten._copy_from.default, *ranges):
    library.impl(maker, partial(run, maker), "PrivateUse1")
