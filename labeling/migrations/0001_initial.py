import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
import labeling.models.items
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Audit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('frozen', models.BinaryField(help_text='A `sslcore.gate.frozen.Frozen` of groups and class ids.')),
                ('items_version', models.IntegerField(help_text='Items that came later are not covered.')),
                ('last_answer', models.BigIntegerField(help_text='Only answers after this one are evidence.')),
                ('abandoned', models.JSONField(default=list, help_text='Groups that everyone skipped.')),
                ('state', models.CharField(choices=[('running', 'Running'), ('passed', 'Passed'), ('rechecking', 'Passed, but later answers used up its slack'), ('ended', 'Failed, cancelled or withdrawn')], default='running', max_length=16)),
                ('verdict', models.CharField(blank=True, help_text="The duel's, once decided.", max_length=16)),
                ('evidence', models.JSONField(default=dict, help_text='The findings of its latest review.')),
                ('outcome', models.TextField(blank=True, help_text='Why it ended.')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Dataset',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('text', 'Text'), ('table', 'Table'), ('image', 'Image')], max_length=16)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('deleted', models.BooleanField(default=False, help_text='Its rows are still being removed.')),
                ('columns', models.JSONField(default=list)),
                ('method', models.CharField(default='auto', max_length=64)),
                ('strategy', models.CharField(default='auto', max_length=32)),
                ('synthesis', models.BooleanField(default=False)),
                ('target', models.FloatField(default=0.95)),
                ('budget', models.PositiveIntegerField(blank=True, null=True)),
                ('stream_rate', models.FloatField(blank=True, help_text='The share of new arrivals to flag for a person.', null=True)),
                ('audit_requested', models.BooleanField(default=False)),
                ('guidelines', models.TextField(blank=True, help_text='Plain text that annotators have at hand.')),
                ('overlap', models.FloatField(default=0.05, help_text='The share of items that go to two people.')),
                ('overlap_owed', models.FloatField(default=0, help_text='Second opinions due but not yet queued.')),
                ('checked', models.JSONField(default=dict, help_text='As it was at the last look for mistakes.')),
                ('encoder', models.CharField(blank=True, max_length=500)),
                ('encoder_error', models.TextField(blank=True)),
                ('item_count', models.IntegerField(default=0)),
                ('human_count', models.IntegerField(default=0)),
                ('accepted_count', models.IntegerField(default=0)),
                ('unclear_count', models.IntegerField(default=0)),
                ('answer_count', models.IntegerField(default=0, help_text='Answers people gave to queries.')),
                ('items_version', models.IntegerField(default=0)),
                ('classes_version', models.IntegerField(default=0)),
                ('setup_version', models.IntegerField(default=0, help_text='Any change but an answer.')),
                ('answers_version', models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='PasswordTry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(db_index=True, help_text='A hash of the name typed.', max_length=64)),
                ('at', models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=32, unique=True)),
                ('queue', models.CharField(max_length=16)),
                ('seen_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('is_guest', models.BooleanField(default=False, help_text='Came by an invitation, and so cannot create data sets.')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Bulk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('count', models.IntegerField(help_text='The items selected.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('undone_at', models.DateTimeField(null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='bulks', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Certificate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issued_at', models.DateTimeField(auto_now_add=True)),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('method', models.CharField(max_length=64)),
                ('baseline', models.CharField(max_length=64)),
                ('audit', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='certificate', to='labeling.audit')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='certificates', to='labeling.dataset')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Candidate',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('folder', models.CharField(help_text='Holds the answers, and then the fit.', max_length=100)),
                ('name', models.CharField(max_length=64)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('taken', 'Taken'), ('returned', 'Returned')], default='waiting', max_length=8)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='candidates', to='labeling.dataset')),
            ],
        ),
        migrations.AddField(
            model_name='audit',
            name='dataset',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='audits', to='labeling.dataset'),
        ),
        migrations.CreateModel(
            name='Finish',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(blank=True, max_length=255)),
                ('file', models.FileField(blank=True, upload_to='uploads/')),
                ('options', models.JSONField(default=dict)),
                ('sequence', models.IntegerField(help_text='The `items_version` it completed.', null=True)),
                ('report', models.JSONField(default=dict)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('owner', 'Owner')], max_length=16)),
                ('note', models.CharField(blank=True, max_length=200)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.BigIntegerField(help_text='A hash of its id or, without one, its data.', null=True)),
                ('external_id', models.JSONField(help_text='As it was sent: a text or a number.', null=True)),
                ('data', labeling.models.items.ExactJSONField()),
                ('image', models.FileField(blank=True, upload_to='')),
                ('group', models.BigIntegerField()),
                ('source', models.CharField(choices=[('open', 'Open'), ('human', 'Human'), ('accepted', 'Accepted'), ('unclear', "Can't tell")], default='open', max_length=16)),
                ('confidence', models.FloatField(null=True)),
                ('certificate', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='items', to='labeling.certificate')),
                ('dataset', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='labeling.dataset')),
                ('origin', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='items', to='labeling.import')),
            ],
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('group', models.BigIntegerField()),
                ('how', models.CharField(choices=[('blind', 'Blind'), ('suggested', 'With a suggestion'), ('second_opinion', 'As a second opinion'), ('corrected', "As a correction of one's own answer"), ('reviewed', "As a reviewer's decision"), ('bulk', 'In bulk'), ('imported', 'By import')], max_length=16)),
                ('author_name', models.CharField(blank=True, help_text='Who gave it in another tool.', max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('undone_at', models.DateTimeField(null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('bulk', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='labeling.bulk')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='labeling.dataset')),
                ('origin', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='labeling.import')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('import', 'Import'), ('embed', 'Embed'), ('round', 'Round'), ('assist', 'Assist'), ('challenge', 'Challenge'), ('deep', 'Deep'), ('predict', 'Predict'), ('predict_many', 'Predict Many'), ('map', 'Map'), ('review', 'Review'), ('deliver', 'Deliver')], max_length=16)),
                ('lane', models.CharField(choices=[('quick', 'Rounds and imports of small data sets'), ('large', 'Rounds and imports of large ones'), ('slow', 'What no round waits for')], default='quick', max_length=8)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], default='queued', max_length=16)),
                ('progress', models.FloatField(default=0)),
                ('attempts', models.IntegerField(default=0, help_text='Tries, less those that were interrupted.')),
                ('interruptions', models.IntegerField(default=0, help_text='By an outage or a shutdown.')),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ('since', models.DateTimeField(db_default=django.db.models.functions.datetime.Now(), help_text='It has waited, run or been over.')),
                ('not_before', models.DateTimeField(null=True)),
                ('hold', models.BigIntegerField(default=0, help_text='The key of the lock that its process has.')),
                ('worker', models.CharField(blank=True, max_length=32)),
                ('pid', models.IntegerField(default=0)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='labeling.dataset')),
                ('subject', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='job', to='labeling.import')),
            ],
        ),
        migrations.CreateModel(
            name='LabelClass',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('key', models.TextField(help_text='The name without letter case or surrounding spaces.')),
                ('description', models.TextField(blank=True)),
                ('state', models.CharField(choices=[('pending', 'Brought by an import that is not complete'), ('active', 'Active'), ('merged', 'Merged'), ('archived', 'Archived')], default='active', max_length=16)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='classes', to='labeling.dataset')),
                ('merged_into', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.labelclass')),
            ],
        ),
        migrations.AddField(
            model_name='item',
            name='accepted_label',
            field=models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.labelclass'),
        ),
        migrations.AddField(
            model_name='item',
            name='human_label',
            field=models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.labelclass'),
        ),
        migrations.CreateModel(
            name='Doubt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('group', models.BigIntegerField()),
                ('kind', models.CharField(choices=[('flag', 'Flag'), ('conflict', 'Conflict'), ('mistake', 'Likely mistake')], max_length=16)),
                ('chance', models.FloatField(default=1, help_text="That the item's label is wrong, by estimate.")),
                ('basis', models.BigIntegerField(default=0, help_text="The sum of a conflict's answers' ids.")),
                ('note', models.TextField(blank=True)),
                ('closed', models.BooleanField(default=False)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='doubts', to='labeling.dataset')),
                ('decision', models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='doubts', to='labeling.answer')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='doubts', to='labeling.item')),
                ('label', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.labelclass')),
                ('suggestion', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.labelclass')),
            ],
        ),
        migrations.AddField(
            model_name='bulk',
            name='label',
            field=models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='labeling.labelclass'),
        ),
        migrations.AddField(
            model_name='answer',
            name='label',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='answers', to='labeling.labelclass'),
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('owner', 'Owner')], max_length=16)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='labeling.dataset')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='ModelFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file', models.FileField(max_length=255, upload_to='')),
                ('setup_version', models.IntegerField()),
                ('answers_version', models.IntegerField()),
                ('serves_until', models.DateTimeField(help_text='Even if the labels change before then.')),
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('items', models.JSONField(default=list, help_text='[[external id, data, image in Base64]]')),
                ('results', models.JSONField(null=True)),
                ('refusal', models.TextField(blank=True)),
                ('author', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='labeling.job')),
                ('upload', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.import')),
            ],
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('key', models.TextField(help_text="As a class's key.")),
                ('note', models.TextField(blank=True)),
                ('state', models.CharField(choices=[('open', 'Open'), ('accepted', 'Accepted'), ('declined', 'Declined')], default='open', max_length=16)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='proposals', to='labeling.dataset')),
                ('item', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.item')),
            ],
        ),
        migrations.CreateModel(
            name='Query',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('group', models.BigIntegerField()),
                ('reason', models.CharField(choices=[('coverage', 'Coverage'), ('uncertain', 'Uncertain'), ('disagreement', 'Disagreement'), ('rare_class', 'Rare Class'), ('arrival', 'Arrival'), ('spot_check', 'Spot Check'), ('duel', 'Duel'), ('audit', 'Audit'), ('second_opinion', 'Second Opinion')], max_length=16)),
                ('rank', models.IntegerField(default=0)),
                ('suggestions', models.JSONField(default=list)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('leased', 'Leased'), ('answered', 'Answered'), ('skipped', 'Skipped'), ('lapsed', 'Expired or no longer needed; a late answer is still kept')], default='waiting', max_length=16)),
                ('leased_at', models.DateTimeField(help_text='When it was last handed out or renewed.', null=True)),
                ('leased_until', models.DateTimeField(null=True)),
                ('dataset', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='queries', to='labeling.dataset')),
                ('first_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='queries', to='labeling.item')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name_plural': 'queries',
            },
        ),
        migrations.AddField(
            model_name='answer',
            name='query',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='answers', to='labeling.query'),
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('finished_at', models.DateTimeField(auto_now_add=True)),
                ('seconds', models.FloatField()),
                ('error', models.TextField(blank=True)),
                ('classes_version', models.IntegerField()),
                ('setup_version', models.IntegerField()),
                ('answers_version', models.IntegerField()),
                ('answer_count', models.IntegerField()),
                ('features', models.CharField(blank=True, max_length=16)),
                ('report', models.JSONField(default=dict)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='labeling.dataset')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddField(
            model_name='audit',
            name='round',
            field=models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='labeling.round'),
        ),
        migrations.CreateModel(
            name='Stream',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.IntegerField()),
                ('decided', models.IntegerField()),
                ('credit', models.FloatField(default=0)),
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Arrival',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(max_length=16)),
                ('item', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.item')),
                ('stream', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='arrivals', to='labeling.stream')),
            ],
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('use', models.CharField(choices=[('api', 'Api'), ('sign_in', 'Sign In'), ('first_user', 'Creates the first user, and so has none')], max_length=16)),
                ('name', models.CharField(blank=True, max_length=200)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('events', models.JSONField()),
                ('active', models.BooleanField(default=True)),
                ('salt', models.UUIDField(default=uuid.uuid4)),
                ('digest', models.CharField(help_text='Of the secret that its owner was given.', max_length=64)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='webhooks', to='labeling.dataset')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('message_id', models.UUIDField(default=uuid.uuid4)),
                ('event', models.CharField(max_length=32)),
                ('body', models.TextField()),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sending', 'Sending'), ('delivered', 'Delivered'), ('failed', 'Failed'), ('dropped', 'Dropped')], default='waiting', max_length=16)),
                ('attempts', models.IntegerField(default=0)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, help_text='Its next try. While sending: when its sender counts as dead.')),
                ('status', models.IntegerField(help_text="The receiver's, on the latest try.", null=True)),
                ('error', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('webhook', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='labeling.webhook')),
            ],
        ),
        migrations.CreateModel(
            name='Challenge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('method', models.CharField(max_length=64)),
                ('deep', models.BooleanField()),
                ('labels', models.IntegerField(help_text='How many there were then.')),
                ('answers', models.IntegerField(default=0, help_text='Those it was tested on, without them.')),
                ('accuracy', models.FloatField(null=True)),
                ('blend_accuracy', models.FloatField(null=True)),
                ('baseline_accuracy', models.FloatField(null=True)),
                ('gain', models.FloatField(default=0)),
                ('joined', models.BooleanField(default=False)),
                ('seconds', models.FloatField(help_text='Empty until it has ended.', null=True)),
                ('error', models.TextField(blank=True)),
                ('dataset', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='challenges', to='labeling.dataset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('dataset', 'method'), name='one_challenge')],
            },
        ),
        migrations.CreateModel(
            name='ArrayFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=32)),
                ('path', models.CharField(max_length=255)),
                ('items_version', models.IntegerField(help_text='Items that came later are not in it.')),
                ('dataset', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='array_files', to='labeling.dataset')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('dataset', 'name'), name='one_file_a_name')],
            },
        ),
        migrations.AddIndex(
            model_name='import',
            index=models.Index(fields=['dataset', 'sequence'], name='import_order'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['state', 'dataset', 'kind'], name='job_queue'),
        ),
        migrations.AddConstraint(
            model_name='job',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'running'), models.Q(('kind', 'assist'), _negated=True)), fields=('dataset', 'kind'), name='one_running_job_a_kind'),
        ),
        migrations.AddConstraint(
            model_name='labelclass',
            constraint=models.UniqueConstraint(condition=models.Q(('state__in', ['pending', 'active'])), fields=('dataset', 'key'), name='one_class_a_name'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(fields=['dataset', 'group'], name='item_group'),
        ),
        migrations.AddIndex(
            model_name='item',
            index=models.Index(fields=['dataset', 'source', 'group'], name='item_source_group'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(fields=('dataset', 'key'), name='one_item_a_key'),
        ),
        migrations.AddIndex(
            model_name='doubt',
            index=models.Index(fields=['dataset', 'group'], name='doubt_group'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('dataset', 'user'), name='one_role'),
        ),
        migrations.AddIndex(
            model_name='query',
            index=models.Index(fields=['dataset', 'state', 'rank', 'first_by'], name='query_queue'),
        ),
        migrations.AddIndex(
            model_name='query',
            index=models.Index(fields=['dataset', 'group', 'state'], name='query_group'),
        ),
        migrations.AddIndex(
            model_name='query',
            index=models.Index(fields=['dataset', 'leased_at'], name='query_recent'),
        ),
        migrations.AddConstraint(
            model_name='query',
            constraint=models.UniqueConstraint(condition=models.Q(('first_by', None), ('state__in', ['waiting', 'leased'])), fields=('dataset', 'group'), name='one_live_query_a_group'),
        ),
        migrations.AddIndex(
            model_name='answer',
            index=models.Index(fields=['dataset', 'group'], name='answer_group'),
        ),
        migrations.AddIndex(
            model_name='answer',
            index=models.Index(fields=['dataset', 'how'], name='answer_how'),
        ),
        migrations.AddIndex(
            model_name='answer',
            index=models.Index(condition=models.Q(('undone_at', None), models.Q(('query__isnull', False), ('author_name__gt', ''), _connector='OR')), fields=['dataset', 'group'], name='answer_personal'),
        ),
        migrations.AddIndex(
            model_name='answer',
            index=models.Index(condition=models.Q(('query__isnull', False)), fields=['query'], name='answer_query'),
        ),
        migrations.AddIndex(
            model_name='answer',
            index=models.Index(condition=models.Q(('bulk__isnull', False)), fields=['bulk'], name='answer_bulk'),
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.UniqueConstraint(condition=models.Q(('undone_at', None)), fields=('query',), name='one_answer_a_query'),
        ),
        migrations.AddConstraint(
            model_name='audit',
            constraint=models.UniqueConstraint(condition=models.Q(('state', 'running')), fields=('dataset',), name='one_running_audit'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(fields=['state', 'due_at'], name='delivery_queue'),
        ),
    ]
