"""The fields that Salesforce works out when a standard record is saved."""

from ancha.spec.times import MINUTE
from ancha.twins.kit.formats import parse_iso
from ancha.twins.salesforce.api import Json, Schema, refuse, stamp
from ancha.twins.salesforce.records import Row
from ancha.twins.salesforce.schema import STAGES


def derive(schema: Schema, sobject: str, data: Json, changes: Json, old: Row | None) -> None:
    """`data` has `changes` in it already, and gets what follows from them."""
    before, now = old.data if old else {}, data["LastModifiedDate"]
    if sobject in ("Contact", "Lead"):
        data["Name"] = " ".join(filter(None, (data.get("FirstName"), data["LastName"])))
    if sobject == "Opportunity":
        _opportunity(data, changes, before, now)
    if sobject == "Case":
        data.setdefault("CaseNumber", f"{1000 + len(schema.table('Case')):08}")
        data["IsClosed"] = data.get("Status") == "Closed"
        data["ClosedDate"] = before.get("ClosedDate", now) if data["IsClosed"] else None
        if not data.get("AccountId") and (contact := schema.get(data.get("ContactId"))):
            data["AccountId"] = contact.data.get("AccountId")
    if sobject in ("Task", "Event"):
        who, what = schema.get(data.get("WhoId")), schema.get(data.get("WhatId"))
        if who and what and who.type == "Lead":
            raise refuse("FIELD_INTEGRITY_EXCEPTION", "Cannot specify whatID with lead whoID", "WhatId")
        about = what or who
        data["AccountId"] = about and (about.id if about.type == "Account" else about.data.get("AccountId"))
    if sobject == "Task":
        data |= {"IsClosed": data["Status"] == "Completed", "IsHighPriority": data["Priority"] == "High"}
        data["CompletedDateTime"] = before.get("CompletedDateTime", now) if data["IsClosed"] else None
    if sobject == "Event":
        _event(data, changes)
    for name in ("ParentId", "ReportsToId") if old else ():
        above = schema.get(changes.get(name))
        while above and above.type == sobject:
            if above.id == before["Id"]:
                raise refuse("CIRCULAR_DEPENDENCY", "attempt to violate hierarchy constraints", name)
            above = schema.get(above.data.get(name))


def _opportunity(data: Json, changes: Json, before: Json, now: str) -> None:
    if (stage := data["StageName"]) != before.get("StageName"):
        probability, category = STAGES.get(stage, (0, "Pipeline"))
        data |= {"IsClosed": stage in ("Closed Won", "Closed Lost"), "IsWon": stage == "Closed Won"}
        data |= {
            "Probability": float(probability),
            "ForecastCategory": category,
            "ForecastCategoryName": category,
        }
        data |= {name: changes[name] for name in ("Probability", "ForecastCategoryName") if name in changes}
        data["LastStageChangeDate"] = now if before else None
        if before and data["IsWon"] and "CloseDate" not in changes:
            data["CloseDate"] = min(data["CloseDate"], now[:10])
    if not 0 <= (probability := data.get("Probability") or 0) <= 100:
        raise refuse("FIELD_INTEGRITY_EXCEPTION", "Probability must be between 0 and 100", "Probability")
    amount = data.get("Amount")
    data["ExpectedRevenue"] = amount and round(amount * probability / 100, 2)


def _event(data: Json, changes: Json) -> None:
    start = parse_iso(
        changes.get("ActivityDateTime") or data.get("StartDateTime") or data.get("ActivityDate") or ""
    )
    minutes = data.get("DurationInMinutes")
    if start is not None and (end := parse_iso(changes.get("EndDateTime") or "")) is not None:
        minutes = (end - start) // MINUTE
    elif minutes is None and data["IsAllDayEvent"]:
        minutes = 1440
    if start is None or minutes is None:
        missing = "ActivityDateTime" if start is None else "DurationInMinutes"
        raise refuse("REQUIRED_FIELD_MISSING", f"Required fields are missing: [{missing}]", missing)
    if not 0 <= minutes <= 14 * 1440 or changes.get("DurationInMinutes") not in (None, minutes):
        raise refuse(
            "FIELD_INTEGRITY_EXCEPTION", "Event duration must fit its times, and 14 days", "DurationInMinutes"
        )
    data |= {
        "StartDateTime": stamp(start),
        "ActivityDateTime": stamp(start),
        "ActivityDate": stamp(start)[:10],
    }
    data |= {"EndDateTime": stamp(start + minutes * MINUTE), "DurationInMinutes": minutes}
