"""Routes for those who run the service."""

from fastapi import APIRouter

from sonopinion.web.operations import batches, metrics, rescoring

router = APIRouter()
router.include_router(batches.router)
router.include_router(rescoring.router)
router.include_router(metrics.router)
