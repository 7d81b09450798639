"""What we are compared with: the shipped ensemble, and the fusion paper's, in eager PyTorch."""

from collections.abc import Callable, Sequence

import numpy as np
import timm
import torch
from pytorch_grad_cam import AblationCAM, GradCAM
from pytorch_grad_cam.utils.model_targets import RawScoresOutputTarget
from torch import Tensor, nn

from sonopinion.engine.bundle import Bundle, member_networks
from sonopinion.engine.manifest import Member
from sonopinion.engine.networks.branch import serving_network
from sonopinion.imaging.frame import Plane


class EagerMember(nn.Module):
    """Its probability only: no outline is drawn."""

    def __init__(self, bundle: Bundle, member: Member) -> None:
        super().__init__()
        (network,), head = member_networks(member), bundle.head(member)
        self.branch = network.branch
        self.network = serving_network(network.branch, bundle.weights(network))
        self.network.outline = None
        (self.weight,), (self.bias,) = (
            map(torch.tensor, head.weights),
            map(torch.tensor, head.biases),
        )

    def crops(self, planes: Sequence[Plane]) -> Tensor:
        cuts = np.stack([self.branch.crop_of(plane).cut(plane.frame.grey) for plane in planes])
        return torch.from_numpy(cuts)[:, None].expand(-1, 3, -1, -1).float()

    def forward(self, crops: Tensor) -> Tensor:
        return nn.functional.linear(self.network(crops)[0].mean((2, 3)), self.weight, self.bias)


class EagerEnsemble:
    def __init__(self) -> None:
        bundle = Bundle.open()
        self.manifest = bundle.manifest
        self.members = [EagerMember(bundle, member).eval() for member in self.manifest.members]

    @torch.inference_mode()
    def probabilities(self, planes: Sequence[Plane]) -> list[float]:
        logits = [member(member.crops(planes))[:, 0].numpy() for member in self.members]
        scores = np.average(logits, 0, [member.weight for member in self.manifest.members])
        return [self.manifest.calibration.probability(score) for score in scores.tolist()]

    def both_maps(self, plane: Plane) -> None:
        for member in self.members:
            member.network.neck.requires_grad_(True)
            for method in (GradCAM, AblationCAM):
                with method(member, [member.network.neck]) as cam:
                    cam(member.crops([plane]), [RawScoresOutputTarget()])


def fusion_paper() -> Callable[[], object]:
    """Its three networks' forward passes. The weights are random, which takes no less time."""
    sizes = {"resnet50": 224, "inception_v3": 299, "legacy_xception": 299}
    networks = [(timm.create_model(n).eval(), torch.rand(1, 3, s, s)) for n, s in sizes.items()]
    return torch.inference_mode()(lambda: [network(image) for network, image in networks])
