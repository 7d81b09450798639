"""The `sonopinion` command as it runs on a processor that has no bf16."""

from functools import partial

from sonopinion.cli.main import main
from sonopinion.engine.ensemble import Engine

Engine.load = partial(Engine.load, runtime="openvino-fp32")
main()
