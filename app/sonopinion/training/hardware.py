"""Where training runs: the device, its fastest safe precision, and `torchrun`'s other processes."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn

from sonopinion.engine.devices import choose_device


@dataclass(frozen=True, slots=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @classmethod
    def find(cls, wanted: str = "auto") -> Self:
        device = torch.device(choose_device(wanted))
        if not distributed.is_torchelastic_launched():
            return cls(device)
        if device.type == "cuda":
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        if not distributed.is_initialized():
            distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        return cls(device, distributed.get_rank(), distributed.get_world_size())

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def half_type(self) -> torch.dtype | None:
        if self.device.type == "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
        features = torch.cpu.get_capabilities()
        return torch.bfloat16 if features.get("avx512_bf16") or features.get("bf16") else None

    def autocast(self) -> torch.autocast:
        half = self.half_type
        return torch.autocast(self.device.type, half, enabled=half is not None)

    def scaler(self) -> torch.GradScaler:
        return torch.GradScaler(self.device.type, enabled=self.half_type == torch.float16)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(np.array(array)).to(self.device)
        if tensor.dtype == torch.float16:
            tensor = tensor.to(self.half_type or torch.float32)
        return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor

    def parallel(self, network: nn.Module) -> nn.Module:
        if self.processes == 1:
            return network
        return nn.parallel.DistributedDataParallel(network, find_unused_parameters=True)

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()
