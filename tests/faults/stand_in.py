"""The real command line with a fake engine, so that a restart takes a second or two.

The engine waits for as long as the file named by STAND_IN_HOLD exists.
"""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

from sonopinion.cli.main import main
from tests.servers import eventually
from tests.service import FakeEngine


class Engine(FakeEngine):
    @classmethod
    def load(cls, bundle=None, device="auto"):
        return cls(bundle.name) if bundle else cls()

    def assess(self, planes):
        eventually(lambda: not Path(os.environ["STAND_IN_HOLD"]).exists())
        self.assessed.clear()
        return super().assess(planes)


if __name__ == "__main__":
    sys.modules["sonopinion.engine.ensemble"] = SimpleNamespace(Engine=Engine)
    main()
