import gc
import math
import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
import SimpleITK

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.image import Image
from LandmarkFernsLib.files.images import (
    ImageFile,
    ImageOptions,
    image_from_array,
    image_from_sitk,
    image_stem,
    write_image,
)
from Testing.files.samples import picture, text_file, volume


def turned_exif():
    exif = PIL.Image.Exif()
    exif.update({274: 6, 282: 180, 283: 180, 296: 2})  # Orientation and resolution.
    return exif


@pytest.mark.parametrize("saving", [{}, {"dpi": (300, 150)}, {"exif": turned_exif()}])
def test_a_jpeg_has_the_frame_and_pixels_that_itk_gives_it(tmp_path, saving):
    path = picture(tmp_path / "a.JPG", **saving)
    ours, itk = ImageFile(path).load(), image_from_sitk(SimpleITK.ReadImage(str(path)))
    assert ours.index_to_lps == pytest.approx(itk.index_to_lps)
    assert np.abs(ours.voxels.astype(int) - itk.voxels).max() <= 1
    assert ours.mm_per_unit is itk.mm_per_unit is None


@pytest.mark.parametrize(("spacing", "reduction"), [(0, 1), (0.2, 2), (0.79, 4), (math.inf, 8)])
def test_a_reduced_jpeg_shows_a_spot_in_the_same_place(tmp_path, spacing, reduction):
    rows, columns = np.mgrid[:301, :403]
    spot = 250 * np.exp(-((columns - 150.3) ** 2 + (rows - 120.6) ** 2) / 600)
    colour = PIL.Image.fromarray(spot.round().astype(np.uint8)).convert("RGB")
    colour.save(path := tmp_path / "a.jpg", dpi=(254, 254), quality=100)
    image = ImageFile(path, ImageOptions(pixel_size=0.05)).load(spacing)
    centre = [np.average(index, weights=image.voxels) for index in np.indices(image.voxels.shape)]
    assert (image.reduction, image.mm_per_unit) == (reduction, 0.5)
    assert image.to_lps(np.array(centre[::-1])) == pytest.approx([15.03, 12.06, 0], abs=0.01)


def test_reading_a_jpeg_imports_neither_simpleitk_nor_pydicom(tmp_path):
    code = (
        "import sys; from LandmarkFernsLib.study.dataset import find_images;"
        "find_images(sys.argv[1])[0][1].load();"
        "assert not {'SimpleITK', 'pydicom', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, picture(tmp_path / "a.jpg").parent], check=True)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "f4", "f8"])
def test_a_volume_keeps_its_type_and_frame(tmp_path, suffix, dtype):
    affine = np.array([[0, 0, -2.0, 5], [1.5, 0, 0, 6], [0, 0.5, 0, 7], [0, 0, 0, 1]])
    written = Image(np.arange(60, dtype=dtype).reshape(3, 4, 5), affine)
    write_image(tmp_path / f"a{suffix}", written)
    source = pickle.loads(pickle.dumps(ImageFile(tmp_path / f"a{suffix}")))
    np.testing.assert_array_equal(source.load().voxels, written.voxels, strict=True)
    for image in (source.load(), source.header()):
        assert image.index_to_lps == pytest.approx(affine, abs=1e-6)
        assert (image.mm_per_unit, image.size.tolist()) == (1, [5, 4, 3])


@pytest.mark.parametrize("scaling", [(0, 0), (1, -1024), (0.25, 3), (np.nan, np.nan)])
@pytest.mark.parametrize("big_endian", [False, True])
def test_nifti_voxels_are_those_that_itk_reads(tmp_path, scaling, big_endian):
    data = bytearray((path := volume(tmp_path / "a.nii")).read_bytes())
    data[112:120] = np.array(scaling, "<f4").tobytes()
    fields = [(0, 4, 4), (40, 56, 2), (68, 76, 2), (76, 120, 4), (252, 256, 2), (256, 328, 4)]
    for start, end, width in [*fields, (352, len(data), 2)] if big_endian else []:
        data[start:end] = np.frombuffer(data[start:end], f"u{width}").byteswap().tobytes()
    path.write_bytes(data)
    expected = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))
    np.testing.assert_array_equal(ImageFile(path).load().voxels, expected, strict=True)


def test_voxels_are_a_view_that_outlives_the_simpleitk_image():
    source = SimpleITK.Image([64, 64, 64], SimpleITK.sitkInt16) + 7
    address = SimpleITK.GetArrayViewFromImage(source).ctypes.data
    voxels = image_from_sitk(source).voxels
    assert voxels.ctypes.data == address
    source[0, 0, 0] = 9
    del source
    gc.collect()
    SimpleITK.Image([64, 64, 64], SimpleITK.sitkInt16)
    assert (voxels == 7).all()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "I;16"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_any_kind_of_picture_is_grey_2d_and_uncalibrated(tmp_path, mode, suffix):
    grey = PIL.Image.open(picture(tmp_path / "grey.png"))
    grey.convert(mode).save(path := tmp_path / f"a{suffix}", dpi=(300, 300))
    image = ImageFile(path).load()
    assert (image.dimension, image.mm_per_unit) == (2, None)
    assert np.corrcoef(image.voxels.ravel(), np.ravel(grey))[0, 1] > 0.999


def test_colours_are_there_for_display_and_grey_is_their_luma(tmp_path):
    PIL.Image.new("RGB", (6, 5), (200, 100, 0)).save(path := tmp_path / "a.png")
    colours = ImageFile(path).colours()
    assert colours[0, 4, 5].tolist() == [200, 100, 0]
    assert abs(int(image_from_array(colours).voxels[0, 4, 5]) - 118.5) < 1
    assert ImageFile(picture(tmp_path / "grey.png")).colours() is None


@pytest.mark.parametrize(
    ("suffix", "expected"), [(".tif", None), (".png", None), (".nrrd", 1), (".mha", 1), (".nii", 1)]
)
def test_a_2d_file_has_one_calibration_whoever_reads_it(tmp_path, suffix, expected):
    image = SimpleITK.Image([8, 9], SimpleITK.sitkUInt16)
    image.SetSpacing([0.1, 0.1])
    SimpleITK.WriteImage(image, path := tmp_path / f"a{suffix}")
    assert ImageFile(path).load().mm_per_unit == expected
    assert image_from_sitk(SimpleITK.ReadImage(path)).mm_per_unit == expected


def test_one_slice_is_2d_and_a_spacing_of_one_calibrates_nothing(tmp_path):
    write_image(path := tmp_path / "a.nrrd", image_from_array(np.ones((1, 8, 9), np.uint8)))
    assert (ImageFile(path).load().dimension, ImageFile(path).load().mm_per_unit) == (2, None)


@pytest.mark.parametrize(
    "field",
    [
        "space: LPS\nspace directions: (9,0,0) (0,9,0) (0,0,9)\nspace units",
        "spacings: 9 9 9\nunits",
    ],
    ids=["space", "axes"],
)
@pytest.mark.parametrize(("unit", "mm"), [("um", 1e-3), ("nm", 1e-6), ("pixel", None), ("", 1)])
def test_an_nrrd_keeps_its_frame_and_is_calibrated_by_its_unit(tmp_path, field, unit, mm):
    header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n"
    header += f'{field}: "{unit}" "{unit}" "{unit}"\n\n'
    image = ImageFile(text_file(tmp_path / "a.nrrd", header + "12345678")).load()
    assert (image.spacing.tolist(), image.mm_per_unit) == ([9, 9, 9], mm)


def test_the_angstroms_of_an_mrc_file_are_not_called_millimetres(tmp_path):
    assert ImageFile(volume(tmp_path / "a.mrc")).load().mm_per_unit is None


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha", ".vtk", ".jpg", ".png"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, suffix):
    path = (picture if suffix in (".jpg", ".png") else volume)(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[:-400])
    with pytest.raises(InputError, match=f"^[^\n]*a{suffix}: [^\n]*$"):
        ImageFile(path).load()


@pytest.mark.parametrize(("side", "message"), [(30000, "limit"), (2000, "incomplete")])
def test_a_header_that_claims_too_much_is_refused_before_reading(tmp_path, side, message):
    data = bytearray((path := volume(tmp_path / "a.nii")).read_bytes())
    data[42:48] = np.full(3, side, "<i2").tobytes()
    path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        ImageFile(path).load()


def test_a_time_series_is_refused(tmp_path):
    SimpleITK.WriteImage(SimpleITK.Image([4, 4, 4, 3], SimpleITK.sitkUInt8), tmp_path / "a.nii")
    with pytest.raises(InputError, match="3 volumes"):
        ImageFile(tmp_path / "a.nii").load()


@pytest.fixture
def stack(tmp_path):
    for number in range(8, 12):
        PIL.Image.new("L", (6, 5), number).save(tmp_path / f"rec_{number}.BMP")
    picture(tmp_path / "rec_spr.bmp")
    return tmp_path


@pytest.mark.parametrize(("direction", "step"), [("ascending", 1), ("descending", -1)])
def test_numbered_slices_stack_in_the_given_direction(stack, direction, step):
    image = ImageFile(stack, ImageOptions(pixel_size=0.02, stack=direction)).load()
    assert image.voxels[:, 0, 0].tolist() == [8, 9, 10, 11][::step]
    assert (image.spacing.tolist(), image.mm_per_unit) == ([0.02] * 3, 1)


def test_a_stack_needs_to_be_asked_for_its_voxel_size_and_every_slice(stack):
    (stack / "rec_10.BMP").unlink()
    for options, message in [
        (ImageOptions(), "--stack"),
        (ImageOptions(stack="ascending"), "--pixel-size"),
        (ImageOptions(1.0, stack="ascending"), "missing after rec_9"),
    ]:
        with pytest.raises(InputError, match=message):
            ImageFile(stack, options).load()


def test_a_stem_keeps_its_dots():
    assert [image_stem(n) for n in ("a.1.NII.GZ", "b.2.Jpeg", "CT.0001")] == [
        "a.1",
        "b.2",
        "CT.0001",
    ]


@pytest.mark.parametrize("big", [False, True])
def test_a_tiff_stack_that_was_cut_short_never_reads_as_fewer_slices(tmp_path, big):
    path = tmp_path / "a.tif"
    first, *others = (PIL.Image.new("L", (40, 30), shade) for shade in range(1, 7))
    first.save(path, save_all=True, append_images=others, big_tiff=big)
    whole = path.read_bytes()
    assert ImageFile(path).load().voxels.shape == (6, 30, 40)
    for length in range(200, len(whole) - 100, 333):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError):
            ImageFile(path).load()
