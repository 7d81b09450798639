"""Presentation states and reports as viewers write them."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

OF_THE_STUDY = ("StudyInstanceUID", "PatientID", "PatientName", "AccessionNumber", "StudyDate")


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def rectangle(x, y, width, height):
    right, bottom = x + width, y + height
    return [(x, y), (right, y), (right, bottom), (x, bottom), (x, y)]


def graphic(points, kind="POLYLINE", units="PIXEL", **more):
    data = [float(value) for value in np.ravel(points)]
    return item(GraphicType=kind, GraphicData=data, GraphicAnnotationUnits=units, **more)


def caption(words, x, y):
    return item(UnformattedTextValue=words, AnchorPoint=[x, y], AnchorPointAnnotationUnits="PIXEL")


def reference(image, frame=None):
    frames = {"ReferencedFrameNumber": frame} if frame else {}
    return item(
        ReferencedSOPClassUID=image.SOPClassUID,
        ReferencedSOPInstanceUID=image.SOPInstanceUID,
        **frames,
    )


def annotation(image, graphics, captions=(), frame=None, layer="DRAW", **more):
    return item(
        ReferencedImageSequence=[reference(image, frame)],
        GraphicLayer=layer,
        GraphicObjectSequence=list(graphics),
        TextObjectSequence=list(captions),
        **more,
    )


def boxed(image, box, label="Lesion 1", frame=None, **more):
    return annotation(image, [graphic(rectangle(*box), TrackingID=label, **more)], frame=frame)


def presentation_state(image, annotations, time="120000", **more):
    state = item(
        SOPClassUID=uid.GrayscaleSoftcopyPresentationStateStorage,
        SOPInstanceUID=uid.generate_uid(),
        SeriesInstanceUID=uid.generate_uid(),
        **{keyword: image.get(keyword) for keyword in OF_THE_STUDY},
        Modality="PR",
        SpecificCharacterSet="ISO_IR 192",
        PresentationCreationDate="20240506",
        PresentationCreationTime=time,
        GraphicAnnotationSequence=list(annotations),
        **more,
    )
    state.file_meta = FileMetaDataset()
    state.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return state


def measurement_report(regions):
    """From (image, label, tracking UID, graphic type, points) for each region."""
    from highdicom import sr
    from pydicom.sr.coding import Code

    groups = [
        sr.PlanarROIMeasurementsAndQualitativeEvaluations(
            sr.TrackingIdentifier(tracking_uid, label),
            sr.ImageRegion(
                kind, np.array(points, float), sr.SourceImageForRegion.from_source_image(image)
            ),
        )
        for image, label, tracking_uid, kind, points in regions
    ]
    person = sr.PersonObserverIdentifyingAttributes("Test^Reader")
    observer = sr.ObserverContext(Code("121006", "DCM", "Person"), person)
    procedure = Code("47079000", "SCT", "Ultrasonography of breast")
    content = sr.MeasurementReport(sr.ObservationContext(observer), procedure, groups)
    evidence = list({image.SOPInstanceUID: image for image, *_ in regions}.values())
    return sr.ComprehensiveSR(evidence, content[0], uid.generate_uid(), 5, uid.generate_uid(), 1)
