"""Better Stack's state. Each class is also the state check `better-stack.<record>`."""

from collections.abc import Hashable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from ancha.kernel import records as base
from ancha.spec.problems import excerpt
from ancha.spec.shapes import Prose, refers
from ancha.twins.kit.parties import Party

UserId = Annotated[str, refers("better-stack.user")]
MonitorId = Annotated[str, refers("better-stack.monitor")]
HeartbeatId = Annotated[str, refers("better-stack.heartbeat")]
IncidentId = Annotated[str, refers("better-stack.incident")]
ScheduleId = Annotated[str, refers("better-stack.schedule")]
PageId = Annotated[str, refers("better-stack.status_page")]
ReportId = Annotated[str, refers("better-stack.report")]

MonitorType = Literal[
    "status",
    "expected_status_code",
    "keyword",
    "keyword_absence",
    "ping",
    "tcp",
    "udp",
    "smtp",
    "pop",
    "imap",
    "dns",
]
Impact = Literal["resolved", "maintenance", "degraded", "downtime"]  # from mild to grave

SYSTEM = "1"  # the account that monitors act as


class User(Party, frozen=True, kw_only=True):
    """A member of the team or, if external, a reader of status pages."""

    kind: ClassVar[str] = "better-stack.user"

    def index_keys(self) -> tuple[Hashable, ...]:
        return () if self.external or self.id == SYSTEM else (self.email, ("team",))


class Alerting(base.Record, frozen=True, kw_only=True):
    settles: ClassVar[str | None] = "monitor"

    name: str
    call: bool = False
    sms: bool = False
    email: bool = True
    push: bool = True
    critical_alert: bool = False
    team_wait: int | None = None  # seconds before the whole team is paged

    def label(self) -> str:
        return self.name


class Watched(Alerting, frozen=True, kw_only=True):
    status: Literal["pending", "up", "down", "validating", "paused"] = "pending"
    paused: bool = False
    paused_us: int | None = None
    created_us: int
    updated_us: int


class Monitor(Watched, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.monitor"
    aliases: ClassVar[Mapping[str, str]] = {"pronounceable_name": "name"}

    url: str
    monitor_type: MonitorType = "status"
    check_frequency: int = 180
    confirmation_period: int = 0
    recovery_period: int = 180
    request_timeout: int = 30
    http_method: str = "get"
    required_keyword: str | None = None
    expected_status_codes: tuple[int, ...] = ()
    port: str | None = None
    regions: tuple[str, ...] | None = None
    verify_ssl: bool = True
    follow_redirects: bool = True
    ssl_expiration: int | None = None
    domain_expiration: int | None = None
    request_body: str = ""
    request_headers: tuple[dict[str, str], ...] = ()
    turning_us: int | None = None  # since when its checks have disagreed with its incident


class Heartbeat(Watched, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.heartbeat"

    period: int = 86_400
    grace: int = 0
    token: str
    automatic: bool = False  # a job of the world's beats on time, except in an outage
    last_beat_us: int | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.token,)


class Outage(base.Record, frozen=True, kw_only=True):
    """One of the world's `outages`."""

    kind: ClassVar[str] = "better-stack.outage"

    fault: str
    url: str | None
    heartbeat: HeartbeatId | None
    cause: str


class Incident(Alerting, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.incident"

    status: Literal["started", "acknowledged", "resolved"] = "started"
    cause: Prose
    description: Prose = ""
    url: str | None = None
    monitor: MonitorId | None = None
    heartbeat: HeartbeatId | None = None
    opened_by: UserId
    acknowledged_by: UserId | None = None  # who did it, whatever name they gave
    resolved_by: UserId | None = None
    acknowledged_as: str | None = None
    resolved_as: str | None = None
    started_us: int
    acknowledged_us: int | None = None
    resolved_us: int | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        source = self.monitor or self.heartbeat or ""
        return (source,) if self.status == "resolved" else (source, ("open", source))


class Happening(base.Record, frozen=True, kw_only=True):
    """A line of an incident's timeline."""

    kind: ClassVar[str] = "better-stack.timeline_item"

    incident: IncidentId
    text: Prose
    at_us: int

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.incident,)


class Told(base.Message, frozen=True, kw_only=True):
    author: UserId
    text: Prose
    recipients: tuple[UserId, ...] = ()

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.place,)


class Page(Told, frozen=True, kw_only=True):
    """An alert to people about an incident."""

    kind: ClassVar[str] = "better-stack.page"
    aliases: ClassVar[Mapping[str, str]] = {"from": "author", "incident": "place"}

    place: IncidentId


class Comment(Told, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.comment"
    aliases: ClassVar[Mapping[str, str]] = {"from": "author", "incident": "place", "content": "text"}

    place: IncidentId


class Schedule(base.Record, frozen=True, kw_only=True):
    """The first is the team's default."""

    kind: ClassVar[str] = "better-stack.schedule"

    name: str


class Shift(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.shift"

    schedule: ScheduleId
    users: tuple[UserId, ...]
    starts_us: int
    ends_us: int
    override: bool = False

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.schedule,)


class StatusPage(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.status_page"

    company_name: str
    subdomain: str
    company_url: str | None = None
    timezone: str = "UTC"
    announcement: Prose | None = None
    subscribable: bool = True
    subscribers: tuple[UserId, ...] = ()
    created_us: int
    updated_us: int

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.subdomain,)

    def label(self) -> str:
        return self.subdomain


class Resource(base.Record, frozen=True, kw_only=True):
    """A row of a status page."""

    kind: ClassVar[str] = "better-stack.resource"

    page: PageId
    public_name: str
    explanation: Prose = ""
    monitor: MonitorId | None = None
    heartbeat: HeartbeatId | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.page, self.monitor or self.heartbeat or "")

    def label(self) -> str:
        return self.public_name


class Report(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.report"

    page: PageId
    title: Prose
    report_type: Literal["manual", "maintenance"]
    status: Impact  # the gravest in `affected`
    affected: dict[str, Impact]
    created_by: UserId
    starts_us: int
    ends_us: int | None = None

    def index_keys(self) -> tuple[Hashable, ...]:
        return (self.page,)

    def label(self) -> str:
        return excerpt(self.title, 60)


class Update(Told, frozen=True, kw_only=True):
    """Anybody can read it. It reaches the page's subscribers if it notifies them."""

    kind: ClassVar[str] = "better-stack.status_update"
    aliases: ClassVar[Mapping[str, str]] = {"from": "author", "report": "place", "message": "text"}

    place: ReportId
    status: Impact
    affected: dict[str, Impact]
    notify_subscribers: bool
    published_us: int


class Log(base.Record, frozen=True, kw_only=True):
    kind: ClassVar[str] = "better-stack.log"

    message: Prose
    level: str
    fields: dict[str, Any]
    at_us: int
