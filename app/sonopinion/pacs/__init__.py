"""DICOM in and out. The DICOM libraries are imported only when a PACS is in use."""
