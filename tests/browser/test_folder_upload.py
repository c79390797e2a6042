from playwright.sync_api import expect

from labeling.files.archives import Zip
from labeling.models import Import
from tests.files.samples import image


def test_a_chosen_folder_arrives_whole_and_is_previewed(tab_of, owner, tmp_path):
    files = {"pets/bär/1.png": image("brown"), "pets/cat/1.jpg": image("grey", "JPEG", (400, 300))}
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_bytes(content)
    page = tab_of(owner)
    page.goto("/new/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder of images").click()
    chooser.value.set_files(tmp_path / "pets")
    expect(page.get_by_role("list", name="Classes in the file")).to_contain_text("bär")
    expect(page.get_by_alt_text("Image 2")).to_have_js_property("naturalWidth", 256)
    archive = Zip(Import.objects.get().file.path, "pets.zip")
    assert {member: archive.read(member) for member in archive.sizes} == files


def test_a_click_anywhere_in_the_drop_zone_asks_for_a_file(page):
    page.on("filechooser", lambda chooser: None)  # Listening must start before the click.
    page.goto("/new/")
    with page.expect_file_chooser() as asked:
        page.locator(".dropzone").click(position={"x": 20, "y": 20})
    assert asked.value.element.get_attribute("name") == "file"
