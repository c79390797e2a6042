from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from labeling.models import User
from labeling.services.people import user_of_token


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_of_token(key)
        if user is None:
            raise AuthenticationFailed("This API token is not valid.")
        return user, None
