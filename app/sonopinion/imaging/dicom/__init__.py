"""Reading DICOM files."""

import logging
import warnings

# pydicom quotes the values that it finds irregular, patients' names among them.
logging.getLogger("pydicom").propagate = False
warnings.filterwarnings("ignore", module="pydicom")
