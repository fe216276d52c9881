"""Drive's dialect."""

from ancha.spec.times import SECOND
from ancha.twins.google_apis import GoogleTwin, Json
from ancha.twins.google_drive import TOOL, changes, downloads, files, people, search  # noqa: F401  (they register operations)
from ancha.twins.google_drive.api import api
from ancha.twins.google_drive.records import Channel
from ancha.twins.kit.formats import http_date
from ancha.twins.kit.twin import Call, Twin
from ancha.twins.kit.webhooks import Delivery, Webhook
from ancha.twins.kit.wire import Request

_HEADERS = {"Range": "range", "Content-Range": "content_range", "X-Upload-Content-Type": "contentType"}


class Push(Delivery):
    """Nothing is signed. A channel's `token` comes back with each notification."""

    timeout_s = 10
    retry_after_us = tuple(2**doublings * SECOND for doublings in range(6))

    def is_retried(self, status: int | None) -> bool:
        return not status or status in (500, 502, 503, 504)

    def headers(
        self, twin: Twin, webhook: Webhook, body: bytes, now_s: int, failures: list[str]
    ) -> dict[str, str]:
        number, _, id = webhook.id.partition("/")
        headers = {
            "Content-Type": "application/json",
            "X-Goog-Channel-ID": id,
            "X-Goog-Message-Number": number,
            "X-Goog-Resource-ID": changes.RESOURCE,
            "X-Goog-Resource-State": "change",
            "X-Goog-Resource-URI": f"{twin.origin}/drive/v3/changes",
        }
        if channel := twin.kernel[Channel].get(id):
            headers["X-Goog-Channel-Expiration"] = http_date(channel.until_us)
            headers |= {"X-Goog-Channel-Token": channel.token} if channel.token else {}
        return headers


class DriveTwin(GoogleTwin):
    tool = TOOL
    api = api
    plant = staticmethod(people.plant)
    conversations = people.Viewers()
    delivery = Push()
    reading_ops = ("drive.files.download",)

    def connect(self) -> dict[str, str]:
        return self.sign_in("GOOGLE_DRIVE") | {"GOOGLE_DRIVE_API_URL": f"{self.origin}/drive/v3/"}

    def parse_form(self, text: bytes | str) -> Json:
        return {name: value for name, value in super().parse_form(text).items() if value != ""}

    def route(self, request: Request) -> tuple[str, dict[str, str]] | None:
        is_chunk = request.path.startswith("/upload/drive/") and "upload_id=" in request.query
        return ("drive.files.upload", {}) if is_chunk else super().route(request)

    def adapt(self, request: Request, call: Call) -> None:
        for header, name in _HEADERS.items():
            if header in request.headers:
                call.args[name] = request.headers[header].partition(";")[0].strip()
        if call.op != "drive.files.upload":
            call.spell(call.path.removeprefix("/upload"))
        if call.op == "drive.files.create":
            call.args.pop("fileId", None)
