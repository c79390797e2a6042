"""This version's data meets a made-up later version, which has more migrations."""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.db import DatabaseError, connection

from labeling import migrations, schema, storage
from labeling.models import Dataset, Item, User
from tests.ops.commands import run

pytestmark = pytest.mark.django_db(transaction=True)

# The rows change in a way that has no reverse, and their tables change before and after that.
LATER = {
    "9001_shelf": "migrations.AddField('Dataset', 'shelf', models.TextField(null=True))",
    "9002_fill": """migrations.RunSQL("UPDATE labeling_dataset SET shelf = 'for ' || kind"),
        migrations.RunSQL("UPDATE labeling_member SET user_id = user_id")""",
    "9003_seat": "migrations.AddField('Member', 'seat', models.TextField(null=True))",
}
FAILING = LATER | {"9004_fail": "migrations.RunSQL('SELECT 1 FROM nowhere')"}


@pytest.fixture
def later_version(settings, tmp_path, monkeypatch):
    """Inside its block that version is installed."""
    before = schema.applied()
    monkeypatch.syspath_prepend(tmp_path)

    @contextmanager
    def installed(steps):
        package = tmp_path / tmp_path.name
        shutil.copytree(Path(migrations.__file__).parent, package)
        for last, (name, operations) in zip([before[-1], *steps], steps.items(), strict=False):
            (package / f"{name}.py").write_text(
                "from django.db import migrations, models\n"
                "class Migration(migrations.Migration):\n"
                f"    dependencies = [('labeling', '{last}')]\n"
                f"    operations = [{operations}]\n"
            )
        settings.MIGRATION_MODULES = {"labeling": package.name}
        yield
        settings.MIGRATION_MODULES = {}

    yield installed
    settings.MIGRATION_MODULES = {}
    sys.modules.pop(tmp_path.name, None)
    if schema.applied() != before:
        with schema.all_or_nothing(), schema.rewound_to(before[-1]):
            pass


def columns_of_datasets():
    with connection.cursor() as cursor:
        described = connection.introspection.get_table_description(cursor, "labeling_dataset")
    return {column.name for column in described}


def shelves():
    with connection.cursor() as cursor:
        cursor.execute("SELECT shelf FROM labeling_dataset ORDER BY id")
        return [shelf for (shelf,) in cursor.fetchall()]


@pytest.mark.long
def test_a_later_version_restores_an_earlier_backup_and_upgrades_it(
    texts, photos, owner, file, start_afresh, later_version
):
    owner.answer(texts.queries(1)[0], "a")
    exported, picture = texts.export(), Item.objects.latest("id").image.name
    content = storage.content_of(picture)
    run("backup", file)
    start_afresh()
    with later_version(LATER):
        run("migrate")
        run("restore", file)
        assert schema.applied()[-3:] == list(LATER)
        assert shelves() == ["for text", "for image"]
        assert (texts.export(), storage.content_of(picture)) == (exported, content)
        assert owner.create("text").id > photos.id
    for command in ["migrate"], ["signin", "owner"]:
        with pytest.raises(CommandError, match="A newer version"):
            run(*command)


def test_an_upgrade_that_fails_leaves_the_earlier_version_its_tables(texts, later_version):
    before = schema.applied(), columns_of_datasets(), texts.export()
    with later_version(FAILING), pytest.raises((CommandError, DatabaseError), match="nowhere"):
        run("migrate")
    assert (schema.applied(), columns_of_datasets(), texts.export()) == before


@pytest.mark.long
def test_a_restore_whose_upgrade_fails_changes_nothing(photos, file, start_afresh, later_version):
    run("backup", file)
    start_afresh()
    choking = "migrations.RunSQL('UPDATE labeling_item SET data = NULL')"
    with later_version(LATER | {"9004_choke": choking}):
        run("migrate")
        with pytest.raises(CommandError, match="Nothing was restored"):
            run("restore", file)
        assert schema.applied()[-1] == "9004_choke" and "shelf" in columns_of_datasets()
    assert not (User.objects.exists() or Dataset.objects.exists() or [*storage.walk("datasets")])
