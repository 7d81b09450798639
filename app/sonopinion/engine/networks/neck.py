"""The last feature layer of our own members: its filters differ from zone to zone.

Darkness means one thing inside a mass and another below it, which plain average pooling can't
tell apart. Putting the zones in the maps rather than in the pooling leaves the head linear in
each map's mean, so Grad-CAM shows exactly what each place adds to the score.
"""

import torch
from torch import Tensor, nn

# From the crop's centre, in half sides: above, level and below, each on the axis and beside it.
ZONES = [(down, aside) for down in (-0.8, 0.0, 0.8) for aside in (0.0, 0.8)]
_SHARPNESS = 5


class ZonedNeck(nn.Module):
    zones: Tensor

    def __init__(self, channels: int, maps_a_zone: int, side: int) -> None:
        super().__init__()
        self.filters = nn.Conv2d(channels, len(ZONES) * maps_a_zone, 1)
        places = torch.linspace(-1, 1, side)
        distances = torch.stack(
            [(places[:, None] - down) ** 2 + (places.abs() - aside) ** 2 for down, aside in ZONES]
        )
        shares = torch.softmax(-_SHARPNESS * distances, dim=0) * len(ZONES)
        self.register_buffer("zones", shares.repeat_interleave(maps_a_zone, 0), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.filters(features)) * self.zones
