"""Where original images are kept: a folder on one machine, an S3 bucket across several."""

from sonopinion.cases.store.base import ImageStore, Stored
from sonopinion.cases.store.folder import FolderStore
from sonopinion.settings import Settings

__all__ = ["FolderStore", "ImageStore", "Stored", "open_store"]


def open_store(settings: Settings) -> ImageStore:
    if settings.s3_bucket is None:
        return FolderStore(settings.data_dir / "images")

    from sonopinion.cases.store.bucket import BucketStore  # boto3 is slow to import

    return BucketStore(settings)
