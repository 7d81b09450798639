"""The parts of a WADO-RS answer, each written to a file as it arrives."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import NamedTemporaryFile

from python_multipart.multipart import MultipartParser, parse_options_header

from sonopinion.imaging.limits import check_bytes


def receive_parts(
    content_type: str, chunks: Iterable[bytes], receive: Callable[[Path], None]
) -> bool:
    """Say whether the message was complete. The file is reused for the next part."""
    boundary = parse_options_header(content_type)[1][b"boundary"]
    ended: list[bool] = []
    with NamedTemporaryFile() as file:

        def write(data: bytes, start: int, end: int) -> None:
            file.write(data[start:end])
            check_bytes(file.tell())

        def hand_over() -> None:
            file.flush()
            receive(Path(file.name))
            file.seek(0)
            file.truncate()

        parser = MultipartParser(
            boundary,
            {"on_part_data": write, "on_part_end": hand_over, "on_end": lambda: ended.append(True)},
        )
        for chunk in chunks:
            parser.write(chunk)
    return bool(ended)
