"""Settings for films, castings and CT."""

from dataclasses import dataclass

from weld_core.settings import Settings, setting


@dataclass(frozen=True)
class Polarity(Settings):
    flaws: str = setting(
        "auto",
        "--voids",
        str,
        "How a void looks on a radiograph; auto goes by the weld, and takes both on a casting",
        choices=("auto", "dark", "bright"),
    )


@dataclass(frozen=True)
class Radiography(Polarity):
    slice_mm: float | None = setting(
        None, "--slice-mm", float, "Step between CT slices; else DICOM's, or else one pixel", "mm", (0.0005, 50)
    )
    rules: str | None = setting(None, "--rules", str, "Your own fuzzy rules, from `weld train fuzzy`")
    film_model: str | None = setting(None, "--film-model", str, "Your own film network, from `weld train films`")


@dataclass(frozen=True)
class FilmTraining(Settings):
    """The default is what the shipped model was trained with."""

    steps: int = setting(5000, "--steps", int, "Batches that hold real films", range=(1, 10**7))
    folds: int | None = setting(
        None, "--folds", int, "Cross-validate by clip in this many folds, and keep no model", range=(2, 20)
    )


@dataclass(frozen=True)
class OutlineTraining(Settings):
    """The default is what the shipped model was trained with."""

    steps: int = setting(4000, "--steps", int, "Batches of rendered patches to learn from", range=(1, 50_000))


@dataclass(frozen=True)
class FilmScoring(Settings):
    looseness: float = setting(
        0.25, "--looseness", float, "The share of a marked flaw that its box adds on each side", range=(0, 2)
    )
    outline: str | None = setting(None, "--outline", str, "Your own outline network, from `weld train outline`")


@dataclass(frozen=True)
class FuzzyTraining(Polarity):
    images_as: str = setting("films", "--as", str, "What the pictures show", choices=("films", "castings"))
    features: int = setting(4, "--features", int, "How many features the rules use", range=(1, 6))
    select: str = setting(
        "fit",
        "--select",
        str,
        "Choose features by the fit that they give, by correlation, or by information gain",
        choices=("fit", "cfs", "gain"),
    )
    sound: str = setting(
        "sample",
        "--sound",
        str,
        "Stand for the sound class by a sample, or by a self-organising map",
        choices=("sample", "map"),
    )


@dataclass(frozen=True)
class Exposures(Settings):
    seed: int = setting(0, "--seed", int, "Chooses the part, its flaws and the noise", range=(0, 2**32 - 1))
    count: int = setting(8, "--count", int, "How many pictures or slices", range=(1, 10**5))
