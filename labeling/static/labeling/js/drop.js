// Uploads a file as soon as it is chosen, or dropped anywhere on the page.

import { byId } from "./dom.js";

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

input.addEventListener("change", upload);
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
  input.files = event.dataTransfer.files;
  upload();
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  form.reset();
  form.ariaBusy = "false";
  status.textContent = invitation;
});
