"""Which files are photographs, by their suffixes."""

from pathlib import Path

from shapestudio.io.files import list_files

FORMAT_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg", ".jfif", ".jpe", ".jif", ".mpo"),
    "PNG": (".png", ".apng"),
    "TIFF": (".tif", ".tiff", ".btf", ".tf2", ".tf8", ".gtiff", ".lsm", ".stk", ".svs", ".qptiff"),
    "BMP": (".bmp", ".dib"),
    "WEBP": (".webp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm", ".pbm", ".pnm"),
    "AVIF": (".avif",),
    "JPEG2000": (".jp2", ".j2k", ".j2c", ".jpf", ".jpx"),
    "HEIF": (".heic", ".heif", ".hif"),
}
"""By Pillow's name for each format that is opened."""

_UNOPENED = {
    "a camera's raw file": ".3fr .ari .arw .cr2 .cr3 .crw .dcr .dng .erf .fff .gpr .iiq .kdc .mef .mos .mrw .nef .nrw "
    ".orf .pef .raf .raw .rw2 .rwl .sr2 .srf .srw .x3f",
    "a JPEG XL image": ".jxl",
    "a JPEG XR image": ".jxr .wdp .hdp",
    "a JPEG-LS image": ".jls",
    "a medical image": ".dcm .dicom .nii .nii.gz .nrrd .mha",
    "an image of high dynamic range": ".exr .hdr .pfm .dpx",
    "an image editor's document": ".psd .psb .xcf .kra .ora .afphoto",
    "a microscope's own file": ".czi .nd2 .lif .oib .oir .vsi .ims .dm3 .dm4 .mrc .ndpi .mrxs .scn",
    "a FITS image": ".fits .fit .fts",
    "a remote-sensing image": ".ecw .sid .ntf .nitf",
    "an image of a rare type": ".tga .pcx .qoi .sgi .ras .pam .dds .bpg",
}
_UNOPENED_KINDS = {suffix: kind for kind, suffixes in _UNOPENED.items() for suffix in suffixes.split()}

IMAGE_SUFFIXES = tuple(suffix for suffixes in FORMAT_SUFFIXES.values() for suffix in suffixes)
PHOTOGRAPH_SUFFIXES = (*IMAGE_SUFFIXES, *_UNOPENED_KINDS)
"""Also those that cannot be opened."""


def list_images(folder: Path, skipped: list[str] | None = None) -> list[Path]:
    """The images in a folder and its subfolders, in natural order. No file is opened.

    `skipped` gains a line for each photograph of a type that cannot be opened, and for each unreadable subfolder.
    """
    images = []
    for path in list_files(folder, PHOTOGRAPH_SUFFIXES, skipped):
        if path.name.lower().endswith(IMAGE_SUFFIXES):
            images.append(path)
        elif skipped is not None:
            skipped.append(f"{path}: {why_unopened(path.name)}")
    return images


def why_unopened(name: str) -> str | None:
    """None unless a file of this name is a photograph of a type that cannot be opened."""
    lower = name.lower()
    kind = next((kind for suffix, kind in _UNOPENED_KINDS.items() if lower.endswith(suffix)), None)
    return kind and f"is {kind}, which cannot be opened; save it as TIFF, PNG or JPEG"
