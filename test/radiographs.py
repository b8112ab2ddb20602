"""Radiographs with flaws at known places, and DICONDE files of them."""

import cv2
import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import DigitalXRayImageStorageForPresentation, ExplicitVRLittleEndian, generate_uid


def film(pores=(), crack=None, shape=(400, 1200), slag=()):
    """An 8-bit film with a bright weld along the middle. Pores are x, y, radius; a crack is its first and last x."""
    y, x = np.indices(shape, np.float32)
    across = (y - shape[0] / 2) / 90
    image = 70 + 90 * cv2.GaussianBlur((1 - across**2).clip(0) ** 0.8, (0, 0), 5) + 10 * x / shape[1]
    for px, py, radius in pores:
        image -= 22 * np.sqrt((1 - ((x - px) ** 2 + (y - py) ** 2) / radius**2).clip(0))
    for sx, sy, length, width in slag:
        wobble = 2 * np.sin(x / 7)
        image -= 18 * np.sqrt(
            (1 - (2 * (x - sx) / length) ** 4 - (2 * (y - sy - wobble) / (width + wobble)) ** 2).clip(0)
        )
    if crack:
        path = shape[0] / 2 + 20 + 9 * np.sin(x / 41) + 3 * np.sin(x / 9)
        image -= 20 * np.exp(-(((y - path) / 2) ** 2)) * ((x >= crack[0]) & (x <= crack[1]))
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 4, shape), (0, 0), 0.8)
    return np.round(cv2.GaussianBlur(image, (0, 0), 0.7) + noise).astype(np.uint8)


def lettered(image, value, place=(30, 60)):
    mask = cv2.putText(np.zeros(image.shape, np.uint8), "W-042 SOB 86", place, cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 3)
    return np.where(mask > 127, value, image).astype(image.dtype)


def write_dicom(path, pixels, **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.SOPInstanceUID = DigitalXRayImageStorageForPresentation, generate_uid()
    data.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    data.update({"Modality": "DX", "SoftwareVersions": "DICONDE15"} | tags)
    data.save_as(path, enforce_file_format=True)
    return path


def saved(path, image):
    assert cv2.imwrite(str(path), image)
    return path
