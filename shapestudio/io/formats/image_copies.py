"""The images in an export's folder, as a trainer must find them."""

from pathlib import PurePosixPath

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.io.formats.exporting import Export, Files, inner_name, with_suffix
from shapestudio.io.images import plain_bytes, plain_suffix


def has_file(image: AnnotatedImage) -> bool:
    return image.embedded is not None or image.path.is_file()


def copy_names(export: Export) -> list[str]:
    """Each image's name, with the suffix of its copy."""
    names = [inner_name(image) for image in export.images]
    copies = [with_suffix(name, _suffix(image)) for name, image in zip(names, export.images, strict=True)]
    if changed := sum(
        PurePosixPath(old).suffix != PurePosixPath(new).suffix for old, new in zip(names, copies, strict=True)
    ):
        export.notes.append(
            f"images that trainers would not show as they are were copied in another format ({changed:,})"
        )
    return copies


def copied(export: Export, image: AnnotatedImage, name: str) -> Files:
    """Annotations whose image is not at hand are written without it."""
    try:
        yield from [(name, plain_bytes(image))] if has_file(image) else []
    except InputError as error:
        export.notes.append(f"the annotations of {name} were written without their image: {error}")


def _suffix(image: AnnotatedImage) -> str:
    try:
        return plain_suffix(image)
    except InputError:
        return PurePosixPath(image.name).suffix
