from django.contrib.auth.models import AbstractUser
from django.db import models

from labeling import limits


class User(AbstractUser):
    """A person who signs in. An admin (`is_superuser`) is an owner of every data set.

    A removed one is kept, without `is_active`, so that their answers remain one person's.
    """

    is_guest = models.BooleanField(
        default=False, help_text="Came by an invitation, and so cannot create data sets."
    )


class Token(models.Model):
    """A secret that stands for a user. Only its hash is stored."""

    class Use(models.TextChoices):
        API = "api"
        SIGN_IN = "sign_in"
        FIRST_USER = "first_user", "Creates the first user, and so has none"

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="tokens")
    use = models.CharField(max_length=16, choices=Use)
    name = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.use} token of {self.user}"


class PasswordTry(models.Model):
    """A recent try at a password that did not succeed, or has not yet."""

    name = models.CharField(max_length=64, db_index=True, help_text="A hash of the name typed.")
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return f"try at {self.at}"
