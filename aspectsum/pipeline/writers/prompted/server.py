"""One request to an OpenAI-compatible server, and what each kind of reply means."""

import re
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from aspectsum.errors import SetupError
from aspectsum.networks.punctuation import has_sentence, without_fragment
from aspectsum.text.strings import printable, whole_characters

_CONNECT_SECONDS = 10
# Some servers leave a reasoning model's thoughts in front of its answer.
_THOUGHTS = re.compile(r"\A.*</think>|\A\s*<think>.*", re.DOTALL)
# A model may quote its whole answer, as the evidence is quoted. The answer would then pass for a quotation.
_IN_QUOTES = re.compile(r'\A"([^"]*)"?\Z')


@dataclass
class Reply:
    """One of the three is set.

    Attributes:
        text: The answer.
        unusable: Why the model's answer is of no use: "empty", "refused" or "cut off".
        error: Why there is no answer.
    """

    text: str = ""
    unusable: str = ""
    error: str = ""


class _Client(openai.OpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Without those of OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS, which are for one service."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class Server:
    """The client waits and tries again after a rate limit, a timeout or a server's error. Threads may share it."""

    def __init__(self, base_url: str, key: str, timeout: float, retries: int) -> None:
        self.base_url, self._key, self.timeout = base_url, key, timeout
        # A redirect would take the text to another address. A proxy could read plain HTTP, but not HTTPS.
        transport = openai.DefaultHttpxClient(follow_redirects=False, trust_env=base_url.startswith("https:"))
        self.client = _Client(
            base_url=base_url,
            api_key=self._key or "none",  # without one, it would read OPENAI_API_KEY
            admin_api_key="",
            timeout=openai.Timeout(timeout, connect=_CONNECT_SECONDS),
            max_retries=retries,
            http_client=transport,
        )

    def ask(self, request: dict[str, Any]) -> Reply:
        """A fault that every other request would meet too is raised as a SetupError."""
        headers = {} if self._key else {"Authorization": openai.omit}
        try:
            return _read(self.client.chat.completions.create(**request, extra_headers=headers))
        except openai.APITimeoutError as error:
            is_setup = isinstance(error.__cause__, httpx2.ConnectTimeout)
            cause = "cannot be reached" if is_setup else f"did not answer within the timeout of {self.timeout} s"
        except openai.APIConnectionError as error:
            is_setup = isinstance(error.__cause__, httpx2.ConnectError)
            cause = f"{'cannot be reached' if is_setup else 'broke off'} ({self._quote(error.__cause__)})"
        except openai.APIStatusError as error:
            if error.code in ("content_filter", "content_policy_violation"):
                return Reply(unusable="refused")
            status = error.status_code
            is_setup = status < 400 or status in (401, 402, 404, 405) or error.code == "insufficient_quota"
            cause = f"answered with the status {status} ({self._explain(error)})"
        except (openai.APIError, ValueError, LookupError, TypeError, AttributeError):  # the client checks no field
            is_setup, cause = False, "answered with something other than a chat completion"
        if is_setup:
            raise SetupError(f"The server at {self.base_url} {cause}.")
        return Reply(error=f"the server at {self.base_url} {cause}.")

    def _explain(self, error: openai.APIStatusError) -> str:
        if error.status_code == 401:  # a server's own message may show a part of the key
            return "it refuses the key that api_key_env names" if self._key else "it needs a key: set api_key_env"
        if error.status_code < 400:
            return f"it redirects to {self._quote(error.response.headers.get('location'))}, which is not followed"
        message = self._quote(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        hint = ". Check the model's name, and whether base_url must end in /v1" * (error.status_code in (404, 405))
        return message + hint

    def _quote(self, said: object) -> str:
        text = str(said).replace(self._key, "[the key]") if self._key else str(said)
        return _one_line(text)[:200].rstrip(".")


def _read(completion: Any) -> Reply:
    choice = completion.choices[0]
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        return Reply(unusable="refused")
    text = _one_line(_THOUGHTS.sub("", choice.message.content or ""))
    text = _IN_QUOTES.sub(r"\1", text)
    if choice.finish_reason == "length":
        return Reply(without_fragment(text)) if has_sentence(text) else Reply(unusable="cut off")
    return Reply(text) if any(map(str.isalnum, text)) else Reply(unusable="empty")


def _one_line(text: str) -> str:
    return " ".join(printable(whole_characters(text)).split())
