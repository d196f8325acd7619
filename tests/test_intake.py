from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from medcouncil import InputError, read_case

NOTE = "Temperature 38.5 °C.\nThe patient has Ménière's disease and takes 50 µg of thyroxine."
CHINESE = "患者男性 五十八岁 胸痛四十分钟 心电图显示下壁导联抬高。最可能的诊断是什么"


def picture(name):
    return Image.open(BytesIO(read_case([name], "What is this?").images[0].data))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (NOTE, "utf-8"),
        (NOTE, "utf-8-sig"),
        (NOTE, "utf-16"),
        (NOTE, "cp1252"),
        ("Temp 38.5°C, BP 120/80. Give 5 µg/kg.", "cp1252"),
        ("take 50 µg daily at 38 °C", "cp1252"),
        ("A log with \x1b[31m in it", "ascii"),
        (CHINESE, "gbk"),
    ],
)
def test_text_is_the_same_however_it_was_saved(text, encoding):
    Path("note.txt").write_text(text, encoding, newline="\r\n")
    assert read_case(["note.txt"]).question == text


def test_with_a_question_the_files_are_the_record():
    Path("a.txt").write_text("History")
    Path("b.md").write_text("Labs")
    case = read_case(["a.txt", "b.md"], "What next?")
    assert (case.question, case.context) == ("What next?", "History\n\n---\n\nLabs")


@pytest.mark.parametrize(
    ("name", "data", "complaint"),
    [
        ("empty.txt", b" \n", "is empty"),
        ("letter.pdf", b"%PDF-1.4 text", "not plain text"),
        ("blob.txt", bytes(range(256)), "not plain text"),
        ("scan.png", b"no picture", "not an image"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name, data, complaint):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name} .*{complaint}"):
        read_case([name], "Why?")


def test_a_photo_is_turned_upright_scaled_and_stripped_of_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "name of the patient"
    Image.new("RGB", (4000, 2000)).save("photo.JPG", exif=exif)
    assert picture("photo.JPG").size == (784, 1568)
    assert not picture("photo.JPG").getexif()


def test_a_sixteen_bit_radiograph_keeps_its_contrast():
    radiograph = Image.new("I;16", (3, 1))
    radiograph.putdata([1000, 2500, 4000])
    radiograph.save("film.png")
    assert [picture("film.png").getpixel((x, 0))[0] for x in range(3)] == [0, 127, 255]


def test_further_frames_are_never_dropped_in_silence():
    frames = [Image.new("L", (4, 4), shade) for shade in (0, 200)]
    frames[0].save("stack.tif", save_all=True, append_images=frames[1:])
    with pytest.raises(InputError, match="several frames"):
        picture("stack.tif")
