"""Small tables of drawn lesions, in which the malignant ones are dark."""

import cv2
import numpy as np

from sonopinion.tables.writing import write_csv

TINY_GATE = {"architecture": "cnn3", "size": 32, "depth": 1, "tuned_blocks": 0}


def drawn_table(folder, *, patients, sites="A", seed=0):
    """Each patient has one lesion in two planes. The reader overcalls half the benign ones."""
    rng, rows = np.random.default_rng(seed), []
    folder.mkdir(exist_ok=True)
    for number in range(2 * patients):
        patient, label = number // 2, number // 2 % 2
        mask = cv2.circle(np.zeros((96, 96), np.uint8), (48, 48), 18, 255, -1)
        grey = cv2.resize(rng.integers(60, 180, (24, 24), np.uint8), (96, 96))
        grey[mask > 0] = grey[mask > 0] // 4 + (0 if label else 200)
        cv2.imwrite(folder / f"{number}.png", grey)
        cv2.imwrite(folder / f"{number}_mask.png", mask)
        site = sites[patient * len(sites) // patients]
        first, second = [("3", "3"), ("4c", "5"), ("4a", "3"), ("5", "")][patient % 4]
        files = [f"{number}.png", f"{number}_mask.png"]
        rows.append([*files, 28, 28, 40, 40, label, patient, patient, site, first, second])
    header = "image mask x y width height label lesion patient site BI-RADS birads_aided"
    write_csv(folder / "lesions.csv", header.split(), rows)
    return folder / "lesions.csv"
