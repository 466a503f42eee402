import shutil

import numpy as np
import pydicom
import pytest

from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.files.images import ImageFile, ImageOptions
from LandmarkFernsLib.study.dataset import find_images
from Testing.files.samples import dicom, series, text_file
from Testing.shared_data import DATA, needs_real_data

EVEN = [(5, 6, z) for z in (0, 2, 4, 6)]
TILTED = (1, 0, 0, 0, 0.8, -0.6)
RAMP = np.arange(120, dtype=np.uint16).reshape(10, 12)
DX = {"SOPClassUID": pydicom.uid.DigitalXRayImageStorageForPresentation, "Modality": "DX"}


def test_a_folder_of_shuffled_slices_without_extensions_is_one_scan(tmp_path):
    series(tmp_path / "head", EVEN, RescaleIntercept=-1000, RescaleSlope=1)
    text_file(tmp_path / "head/notes.txt", "no image")
    shutil.copy(tmp_path / "head/S1I0", tmp_path / "head/S1I0 - Copy")
    ((name, source),) = find_images(tmp_path)
    image = source.load()
    assert (name, image.mm_per_unit) == ("head", 1)
    assert image.voxels[:, 0, 0].tolist() == [-1000, -980, -960, -940]
    assert image.to_lps(np.array([4, 2, 3])).tolist() == [6, 7, 6]
    assert (source.header().index_to_lps == image.index_to_lps).all()


def test_tilted_and_uneven_slices_lie_at_their_own_positions(tmp_path):
    image = ImageFile(series(tmp_path, [(5, 6, z) for z in (0, 1, 2, 6, 10)], TILTED)).load()
    corners = image.to_lps(np.array([(0, 0, k) for k in range(len(image.voxels))]))
    assert corners[-1] == pytest.approx([5, 6, 10])
    assert image.voxels[:, 0, 0] == pytest.approx(10 * corners[:, 2], abs=0.5)
    assert image.to_lps(np.array([0, 2, 0])) == pytest.approx([5, 6.8, -0.6])


def test_a_slice_that_is_shifted_in_its_plane_is_put_back(tmp_path):
    pixels = np.zeros((3, 10, 12), np.int16)
    pixels[[0, 1, 2], 4, [6, 4, 6]] = 100
    image = ImageFile(series(tmp_path, [(0, 0, 0), (0.5, 0, 1), (0, 0, 2)], pixels=pixels)).load()
    assert image.voxels[:, 4, 6].tolist() == [100] * 3


def test_several_series_are_listed_and_one_can_be_chosen(tmp_path):
    series(tmp_path, EVEN, number=2, SeriesDescription="Bone")
    series(tmp_path, EVEN[:3], number=5, SeriesDescription="Soft")
    with pytest.raises(InputError, match=r"--series.*2: 'Bone', 4 slices; 5: 'Soft', 3 slices"):
        ImageFile(tmp_path).load()
    for choice in ("5", "soft", "1.2.5"):
        assert len(ImageFile(tmp_path, ImageOptions(series=choice)).load().voxels) == 3


def test_a_scout_is_no_second_series(tmp_path):
    series(tmp_path, EVEN)
    series(tmp_path, EVEN[:2], number=9, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    assert len(ImageFile(tmp_path).load().voxels) == 4


def test_slices_at_one_position_are_refused(tmp_path):
    with pytest.raises(InputError, match="one position"):
        ImageFile(series(tmp_path, EVEN + EVEN)).load()


def test_a_slice_that_was_cut_short_is_named(tmp_path):
    broken = series(tmp_path, EVEN) / "S1I2"
    broken.write_bytes(broken.read_bytes()[:-100])
    with pytest.raises(InputError, match="S1I2"):
        ImageFile(tmp_path).load()


def test_a_header_that_claims_too_much_is_refused_before_reading(tmp_path):
    with pytest.raises(InputError, match="too short"):
        ImageFile(dicom(tmp_path / "a.dcm", RAMP, Rows=60000, Columns=60000)).load()


def test_a_monochrome1_radiograph_is_inverted_and_calibrated_by_its_detector(tmp_path):
    tags = DX | {"PhotometricInterpretation": "MONOCHROME1", "ImagerPixelSpacing": [0.2, 0.1]}
    image = ImageFile(dicom(tmp_path / "a.dcm", RAMP, **tags)).load()
    assert (np.diff(image.voxels.ravel().astype(int)) == -1).all()
    assert image.spacing[:2] * image.mm_per_unit == pytest.approx([0.1, 0.2])


def test_the_spacing_in_the_patient_outranks_that_on_the_detector(tmp_path):
    tags = DX | {"ImagerPixelSpacing": [0.2, 0.2], "PixelSpacing": [0.18, 0.18]}
    image = ImageFile(dicom(tmp_path / "a.dcm", RAMP, **tags)).load()
    assert image.spacing[0] * image.mm_per_unit == pytest.approx(0.18)


def test_a_folder_of_radiographs_is_many_scans_and_without_spacing_uncalibrated(tmp_path):
    for name in ("a.dcm", "b.DCM", "IM3"):
        dicom(tmp_path / name, RAMP, **DX)
    found = dict(find_images(tmp_path))
    assert sorted(found) == ["IM3", "a", "b"]
    assert found["IM3"].load().mm_per_unit is None


def group(sequence, **tags):
    item, result = pydicom.Dataset(), pydicom.Dataset()
    item.update(tags)
    setattr(result, sequence, [item])
    return result


def test_the_frames_of_a_multi_frame_file_lie_at_their_own_positions(tmp_path):
    heights = (9, 3, 1, 0)
    shared = group("PlaneOrientationSequence", ImageOrientationPatient=list(TILTED))
    shared.update(group("PixelMeasuresSequence", PixelSpacing=[0.5, 0.25]))
    path = dicom(
        tmp_path / "a.dcm",
        np.stack([np.full((10, 12), 10 * z, np.int16) for z in heights]),
        SOPClassUID=pydicom.uid.EnhancedCTImageStorage,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[
            group("PlanePositionSequence", ImagePositionPatient=[5, 6, z]) for z in heights
        ],
    )
    image = ImageFile(path).load()
    assert image.voxels[:, 0, 0].tolist() == list(range(0, 100, 10))
    assert image.to_lps(np.array([4, 0, 9])) == pytest.approx([6, 6, 9])


@needs_real_data
@pytest.mark.parametrize("name", ["abdomen_ct", "head_ct_tilted"])
def test_real_series_start_and_end_where_their_headers_say(name):
    paths = sorted((DATA / "dicom" / name).iterdir())
    ends = sorted((pydicom.dcmread(paths[n]) for n in (0, -1)), key=lambda f: f[0x00200032][2])
    image = ImageFile(DATA / "dicom" / name).load()
    for k, file in zip((0, len(image.voxels) - 1), ends, strict=True):
        assert image.to_lps(np.array([0, 0, k])) == pytest.approx(list(file.ImagePositionPatient))
        assert (image.voxels[k] == file.pixel_array + file.RescaleIntercept).all()
