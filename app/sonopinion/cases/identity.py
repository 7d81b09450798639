"""Whose images these are. A patient is an ID together with its issuer."""

from dataclasses import dataclass

from sonopinion.cases.tables import Case, Image
from sonopinion.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Identity:
    patient_id: str | None = None
    issuer: str = ""
    patient_name: str | None = None
    accession: str | None = None

    def __post_init__(self) -> None:
        if self.issuer and not self.patient_id:
            raise InvalidInputError("an issuer was given without a patient_id")


def same_patient(one: Case | Image, other: Case | Image) -> bool:
    """False only where the two contradict each other. Scanners often leave the issuer out."""
    if one.patient_id is None or other.patient_id is None:
        return True
    issuers_agree = one.issuer == other.issuer or not (one.issuer and other.issuer)
    return one.patient_id == other.patient_id and issuers_agree


def describe(holder: Case | Image) -> str:
    if holder.patient_id is None:
        return "no patient"
    return f"patient {holder.patient_id}" + (f" of {holder.issuer}" if holder.issuer else "")


def check_patient(case: Case, image: Image) -> None:
    """Refuse another patient's image."""
    if same_patient(case, image):
        return
    # Once a case has been moved, late images of its study still carry the mistaken ID.
    mistaken = (other for other in case.images if not same_patient(case, other))
    if not any(same_patient(other, image) for other in mistaken):
        raise InvalidInputError(
            f"{image.name}: it belongs to {describe(image)}, but the case is for {describe(case)}"
        )
