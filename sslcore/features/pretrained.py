"""Loading a pretrained model by its name on the hub, or from a folder."""

from collections.abc import Callable
from typing import Any


class EncoderUnavailable(RuntimeError):
    """No pretrained model could be loaded. The message is written for the user."""


def load_pretrained(name: str, load: Callable[..., Any]) -> Any:
    """`load(name, local_files_only=...)`, with no network where this machine has the model."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        return load(name, local_files_only=True)
    except (OSError, ValueError):
        pass
    try:
        # Loading retries each file for minutes when there is no network; this asks once.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=5)
        return load(name, local_files_only=False)
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise EncoderUnavailable(
            f"The model {name} is not on this machine and could not be downloaded ({reason})."
        ) from error
