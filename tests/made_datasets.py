"""Generated files in the layouts of datasets that tests cannot have."""

import h5py
import numpy as np
from PIL import Image

from reidkit.reports.pictures import label_image
from support import write_image


def cuhk03_image(pair, person, column):
    return np.random.default_rng([pair, person, column]).integers(
        256, size=(20 + person, 9, 3), dtype="u1"
    )


def write_cuhk03(folder):
    """The real layout, small. Columns 3 to 5 and 8 to 10 are empty."""
    folder.mkdir()
    with h5py.File(folder / "cuhk-03.mat", "w") as mat:

        def stored(array, **options):
            return mat.create_dataset(
                f"#refs#/{len(mat.get('#refs#', ()))}", data=array, **options
            ).ref

        for variant in ("detected", "labeled"):
            cells = []
            for pair, people in enumerate((8, 4, 3, 2, 2), start=1):
                images = np.empty((people, 10), object)
                for person, column in np.ndindex(images.shape):
                    image = cuhk03_image(pair, person + 1, column + 1) // (
                        1 + (variant == "labeled")
                    )
                    images[person, column] = stored(
                        image.T if column % 5 < 2 else np.zeros(2, "u8")
                    )
                cells.append(stored(images.T, dtype=h5py.ref_dtype))
            mat.create_dataset(variant, data=[cells], dtype=h5py.ref_dtype)
        tests = [[(1, 1 + n % 8), (2, 1 + n % 4), (3, 1 + n % 3)] for n in range(20)]
        references = [[stored(np.array(test, float).T) for test in tests]]
        mat.create_dataset("testsets", data=references, dtype=h5py.ref_dtype)
    return folder


def write_pairs(images, labels, count, classes, first=0):
    labels.mkdir(parents=True)
    for number in range(first, first + count):
        write_image(images / f"{number}.jpg", number, (12 + number, 40))
        rows = np.arange(40)[:, None] % classes + np.zeros(12 + number, int)
        rows[-1] = 255
        (label_image(rows) if number % 2 else Image.fromarray(rows.astype("u1"))).save(
            labels / f"{number}.png"
        )
