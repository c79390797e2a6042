from django.db import models

from labeling.models.datasets import Dataset


class ArrayFile(models.Model):
    """Where the newest complete copy of some arrays is. Workers write them, and pages read them."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="array_files", db_index=False)
    name = models.CharField(max_length=32)
    path = models.CharField(max_length=255)
    items_version = models.IntegerField(help_text="Items that came later are not in it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_file_a_name")]

    def __str__(self) -> str:
        return self.path
