// Uploads a file or a folder as soon as it is chosen. A file may also be dropped anywhere.

import { byId } from "./dom.js";
import { MOST_BYTES, MOST_FILES, zip } from "./zip.js";

const form = byId("drop");
const input = form.elements.file;
const status = byId("drop-status");
const invitation = status.textContent;

function upload() {
  if (!input.files.length) return;
  status.textContent = `Uploading ${input.files[0].name}…`;
  form.ariaBusy = "true";
  form.requestSubmit();
}

async function uploadFolder(files) {
  if (!files.length) return;
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (files.length > MOST_FILES || bytes > MOST_BYTES) {
    status.textContent = "Up to 65,535 files and 2 GB at a time. Add the folder in parts";
    return;
  }
  const [name] = files[0].webkitRelativePath.split("/");
  const packed = new DataTransfer();
  try {
    const progress = (done) => (status.textContent = `Reading ${done} of ${files.length} files…`);
    packed.items.add(await zip(files, `${name}.zip`, progress));
  } catch {
    status.textContent = "A file in the folder could not be read";
    return;
  }
  input.files = packed.files;
  upload();
}

input.addEventListener("change", upload);
const folder = byId("folder");
if (folder) {
  const button = byId("choose-folder");
  button.hidden = false;
  button.addEventListener("click", () => folder.click());
  folder.addEventListener("change", () => uploadFolder([...folder.files]));
}
addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
addEventListener("dragleave", () => form.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  if (event.dataTransfer.files.length > 1) {
    status.textContent = "Drop one file at a time; you can add the others afterwards";
    return;
  }
  if (event.dataTransfer.items[0]?.webkitGetAsEntry()?.isDirectory) {
    status.textContent = "Choose a folder with its button, or drop a ZIP of it";
    return;
  }
  input.files = event.dataTransfer.files;
  upload();
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  form.reset();
  form.ariaBusy = "false";
  status.textContent = invitation;
});
