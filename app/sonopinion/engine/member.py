"""One member of the ensemble at work on the planes of one lesion."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from sonopinion.engine.bundle import Network, member_networks
from sonopinion.engine.head import Head
from sonopinion.engine.manifest import Member
from sonopinion.engine.runtimes import Outputs, Runtime
from sonopinion.engine.saliency import Sighting
from sonopinion.imaging.crops import Crop, stack_planes
from sonopinion.imaging.frame import Floats, Plane


class Pass:
    """One network, started on each plane alone and, if asked, on the planes' stacks."""

    def __init__(
        self, runtime: Runtime, network: Network, planes: Sequence[Plane], *, stack: bool = False
    ) -> None:
        self.crops = [network.branch.crop_of(plane) for plane in planes]
        cuts = [crop.cut(plane.frame.grey) for crop, plane in zip(self.crops, planes, strict=True)]
        self.alone = [runtime.submit(network.name, np.stack([cut] * 3)) for cut in cuts]
        self.together: list[Future[Outputs]] = self.alone
        if stack and len(planes) > 1:
            self.together = [runtime.submit(network.name, each) for each in stack_planes(cuts)]


class Look:
    """Making one starts the member's networks. Its methods wait for them.

    A stacking member votes on the stacks, but a stack's maps belong to no one picture, so each
    plane's overlay and own probability come from that plane alone.
    """

    def __init__(
        self, runtime: Runtime, member: Member, head: Head, planes: Sequence[Plane]
    ) -> None:
        self.member = member
        self._head = head
        stack = member.planes == "stack"
        self._passes = [Pass(runtime, n, planes, stack=stack) for n in member_networks(member)]

    def logit(self) -> float:
        by_input = zip(*(each.together for each in self._passes), strict=True)
        logits = [self._head.logit([branch.result()[0] for branch in one]) for one in by_input]
        return float(np.mean(logits))

    def plane_logit(self, plane: int) -> float:
        return self._head.logit(self._maps(plane))

    def sighting(self, plane: int) -> Sighting:
        crops = [each.crops[plane] for each in self._passes]
        return Sighting(self._head, crops, self._maps(plane), self.member.weight)

    def outlines(self, plane: int) -> list[tuple[Crop, Floats]]:
        return [
            (each.crops[plane], outline)
            for each in self._passes
            for outline in each.alone[plane].result()[1:]
        ]

    def _maps(self, plane: int) -> list[Floats]:
        return [each.alone[plane].result()[0] for each in self._passes]
