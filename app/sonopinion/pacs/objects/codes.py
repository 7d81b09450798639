"""The coded concepts of the report."""

from pydicom.sr.coding import Code

from sonopinion.cases.tables import Birads, Side

PRIVATE_SCHEME = "99SONOPINION"

BREAST_ULTRASOUND = Code("47079000", "SCT", "Ultrasonography of breast")
BREAST = Code("76752008", "SCT", "Breast")
LESION = Code("52988006", "SCT", "Lesion")
DEVICE = Code("121007", "DCM", "Device")
PERSON_OBSERVER_NAME = Code("121008", "DCM", "Person Observer Name")
PROBABILITY_OF_CANCER = Code("111047", "DCM", "Probability of cancer")
ASSESSMENT_CATEGORY = Code("111005", "DCM", "Assessment Category")
LONG_AXIS = Code("103339001", "SCT", "Long axis")
COMMENT = Code("121106", "DCM", "Comment")

PERCENT = Code("%", "UCUM", "%")
MILLIMETRE = Code("mm", "UCUM", "mm")
PIXELS = Code("{pixels}", "UCUM", "pixels")

# Not ASSESSMENT_CATEGORY, which a reporting system would take for the radiologist's.
SUGGESTED_CATEGORY = Code("CATEGORY", PRIVATE_SCHEME, "Category suggested by the algorithm")
OPINION = Code("OPINION", PRIVATE_SCHEME, "Opinion of the algorithm")
POSITION = Code("POSITION", PRIVATE_SCHEME, "Position of the lesion")

SIDES: dict[Side, Code] = {
    "left": Code("7771000", "SCT", "Left"),
    "right": Code("24028007", "SCT", "Right"),
}

# Context group 6027.
CATEGORIES: dict[Birads, Code] = {
    "0": Code("397138000", "SCT", "0 - Incomplete - Need additional imaging evaluation +/- priors"),
    "1": Code("397140005", "SCT", "1 - Negative"),
    "2": Code("397141009", "SCT", "2 - Benign"),
    "3": Code("397143007", "SCT", "3 - Probably Benign"),
    "4A": Code("MA.II.A.5.4A", "BI", "4A - Low suspicion", "4.0"),
    "4B": Code("MA.II.A.5.4B", "BI", "4B - Intermediate suspicion", "4.0"),
    "4C": Code("MA.II.A.5.4C", "BI", "4C - Moderate suspicion", "4.0"),
    "5": Code("397145000", "SCT", "5 - Highly suggestive of malignancy"),
    "6": Code("MA.II.A.5.6", "BI", "6 - Known biopsy proven malignancy", "4.0"),
}
