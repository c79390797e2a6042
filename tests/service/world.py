"""A data set that has one of everything that a path can name, and a request for each call."""

import io
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from PIL import Image

from labeling.models import Item
from labeling.models.learning import ModelFile

URL = "https://receiver.test/"
CLASS = {"label": "a"}
BODIES = {
    "accept_proposal": {},
    "add_class": {"name": "new"},
    "add_items": [{"external_id": "new", "data": {"text": "a new text"}}],
    "add_webhook": {"url": URL},
    "answer_query": CLASS,
    "change_password": {"new": "plum-kettle-41"},
    "change_webhook": {"active": False},
    "correct_answer": {"label": "c"},
    "create_dataset": {"name": "new", "kind": "text"},
    "create_token": {"name": "new"},
    "decide_item": CLASS,
    "edit_class": {"description": "new"},
    "invite": {"role": "annotator"},
    "merge_class": {"into": "a"},
    "predict": [{"data": {"text": "a new text"}}],
    "propose_class": {"name": "new"},
    "set_member": {"user": "spare", "role": "reviewer"},
    "update_dataset": {"target": 0.9},
}

# No worker runs, so nothing may wait for one.
QUERIES = {"predict": "?wait=0", "predict_file": "?wait=0"}


class World:
    def __init__(self, dataset):
        """`dataset` is the fixture `texts`."""
        self.dataset = dataset
        self.members = {role: dataset.join(role, role) for role in ("annotator", "reviewer")}
        self.members["owner"] = dataset
        dataset.join("spare")
        item = Item.objects.filter(dataset=dataset.id).latest("id")
        invitation = dataset.call("post", "invitations/", {"role": "annotator"})
        self.bodies = BODIES | {
            "accept_invitation": {"secret": invitation["secret"]},
            "label_in_bulk": {"items": [item.pk], **CLASS},
        }
        self.parts = {
            "dataset_id": dataset.id,
            "item_id": item.pk,
            "file_format": "csv",
            "name": "spare",
            "invitation_id": invitation["id"],
            "job_id": dataset.call("get", "jobs/")["results"][0]["id"],
            "class_id": self._make("classes/", {"name": "c"}),
            "proposal_id": self._make("proposals/", {"name": "d"}),
            "webhook_id": self._make("webhooks/", {"url": URL}),
            "bulk_id": self._make("bulks/", self.bodies["label_in_bulk"]),
        }
        dataset.send([{"data": {"text": f"of {name}"}, "label": name} for name in "ab"])
        self._make(f"webhooks/{self.parts['webhook_id']}/ping/")
        self.own = {role: self._own(member, item) for role, member in self.members.items()}
        self._make(f"items/{item.pk}/flag/", {})
        model = ModelFile(dataset_id=dataset.id, setup_version=0, answers_version=0)
        model.serves_until = timezone.now() + timedelta(days=1)
        model.file.save("model", ContentFile(b"model"))
        picture = io.BytesIO()
        Image.new("RGB", (4, 4)).save(picture, "PNG")
        item.image.save("picture.png", ContentFile(picture.getvalue()), save=False)
        item.save(update_fields=["image"])

    def _make(self, path, body=None):
        return self.dataset.call("post", path, body)["id"]

    def _own(self, member, item):
        client = member.client
        answered, skipped, held = member.queries(3)
        client.skip(skipped)
        own = {
            "query_id": held["id"],
            "answer_id": client.answer(answered, "b")["id"],
            "token_id": client.call("post", "account/tokens/", {"name": "spare"})["id"],
        }
        if client.name != "annotator":
            own["prediction_id"] = member.call("post", "predict/?wait=0", BODIES["predict"])["id"]
            own["decision_id"] = member.call("post", f"items/{item.pk}/decide/", CLASS)["id"]
        return own

    def parts_for(self, operation, holder="owner"):
        """Things that belong to one person are the holder's, or else the owner's."""
        parts = self.parts | self.own["owner"] | self.own[holder]
        if operation["operationId"] == "undo_decision":
            parts["answer_id"] = parts["decision_id"]
        return parts

    def send(self, http, operation, parts):
        name, options = operation["operationId"], {}
        body = self.bodies.get(name)
        if name in ("import_file", "predict_file"):
            body = {"file": SimpleUploadedFile("rows.csv", b"text\nnew")}
            options = {"format": "multipart"}
        path = operation["path"].format(**parts) + QUERIES.get(name, "")
        return getattr(http, operation["method"])(path, body, **options)
