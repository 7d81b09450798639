"""An image store in an S3-compatible bucket."""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from sonopinion.cases.store.base import ImageStore, NotStoredError, Stored, drain, key_of
from sonopinion.cases.store.copies import LocalCopies
from sonopinion.errors import InvalidInputError, UnavailableError
from sonopinion.settings import Settings

_CLIENT = Config(
    connect_timeout=3,
    read_timeout=15,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=40,
    # Named, because "auto" would ask the cloud's metadata service where we are.
    defaults_mode="legacy",
    # Many S3-compatible servers reject Amazon's newer checksums. We check our own on the way back.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class BucketStore(ImageStore):
    def __init__(self, settings: Settings) -> None:
        # Without keys boto3 would go looking for some, and might find another account's.
        if not (settings.s3_endpoint and settings.s3_access_key and settings.s3_secret_key):
            raise InvalidInputError(
                "SONOPINION_S3_BUCKET also needs SONOPINION_S3_ENDPOINT, "
                "SONOPINION_S3_ACCESS_KEY and SONOPINION_S3_SECRET_KEY"
            )
        self._bucket = settings.s3_bucket
        self._copies = LocalCopies(settings.data_dir / "copies", self._download)
        self._client = boto3.session.Session().client(
            "s3",
            endpoint_url=settings.s3_endpoint,
            region_name=settings.s3_region,
            aws_access_key_id=settings.s3_access_key,
            aws_secret_access_key=settings.s3_secret_key.get_secret_value(),
            config=_CLIENT,
        )

    def _write(self, stored: Stored, source: IO[bytes]) -> None:
        with _bucket_errors():
            self._client.put_object(
                Bucket=self._bucket,
                Key=key_of(stored.digest),
                Body=source,
                ContentLength=stored.size,
            )

    def chunks(self, digest: str) -> Iterator[bytes]:
        with _bucket_errors():
            try:
                answer = self._client.get_object(Bucket=self._bucket, Key=key_of(digest))
            except self._client.exceptions.NoSuchKey:
                raise NotStoredError(digest) from None
        return drain(answer["Body"], _bucket_errors())

    def local(self, digest: str) -> AbstractContextManager[Path]:
        return self._copies.of(digest)

    def delete(self, digest: str) -> None:
        with _bucket_errors():
            self._client.delete_object(Bucket=self._bucket, Key=key_of(digest))
        self._copies.discard(digest)

    def check(self) -> None:
        with _bucket_errors():
            self._client.head_bucket(Bucket=self._bucket)

    def _download(self, digest: str, file: IO[bytes]) -> None:
        checksum = hashlib.sha256()
        for chunk in self.chunks(digest):
            checksum.update(chunk)
            file.write(chunk)
        if checksum.hexdigest() != digest:
            raise UnavailableError(f"the image store's object {digest} is damaged")


@contextmanager
def _bucket_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response["Error"].get("Code")
        raise UnavailableError(f"the image store refused the request ({code})") from error
    except BotoCoreError as error:
        raise UnavailableError("the image store can't be reached") from error
