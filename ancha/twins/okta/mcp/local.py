"""Its tools for users, groups, apps and the log, as they act for a client that cannot be asked to confirm."""

import re
from pathlib import Path
from urllib.parse import unquote

import msgspec

from ancha.twins.kit.mcp.schemas import Json
from ancha.twins.kit.mcp.server import Server
from ancha.twins.kit.mcp.use import Refused, Use


class LocalServer(Server):
    name = "okta-local"
    source = "The signatures of the tools in okta-mcp-server 1.1.7."
    certainty = "verified"
    is_complete = True


server = LocalServer()
server.lacks(Path(__file__).with_name("lacking.txt"))

_USER, _GROUP, _APP = "/api/v1/users/{user_id}", "/api/v1/groups/{group_id}", "/api/v1/apps/{app_id}"
_MEMBER = _GROUP + "/users/{user_id}"


def _lister(name: str, about: str, path: str, filters: str, usual: int | None = None) -> None:
    async def run(use: Use) -> Json:
        query = use.pick("search filter q expand since until after")
        limit, whole = use.args.get("limit", usual), use.args["fetch_all"]
        query["limit"] = None if limit is None else min(max(limit, 20), 200 if usual else 100)
        items: list[Json] = []
        while True:
            reply = use.check(await use.send(f"GET {path}", query))
            items += (page := msgspec.json.decode(reply.body))
            found = re.search(r'[?&]after=([^&>]*+)[^>]*>; rel="next"', (reply.headers or {}).get("Link", ""))
            query["after"] = after = unquote(found[1]) if found and page else None
            if not (whole and after):
                break
        return {
            "items": [[one["profile"], one["id"]] for one in items] if name == "list_users" else items,
            "total_fetched": len(items),
            "has_more": bool(after),
            "next_cursor": after,
            "fetch_all_used": whole,
        }

    parameters = f"{'group_id! ' * ('{' in path)}{filters} after limit:integer fetch_all:boolean=false"
    server.tool(about, parameters, reads=f"GET {path}", name=name)(run)


def _doer(name: str, about: str, route: str, done: str) -> None:
    async def run(use: Use) -> object:
        await use.call(route)
        return [{"message": done.format_map(use.args)}]

    parameters = " ".join(f"{field}!" for field in re.findall(r"(\w+)\}", route))
    server.tool(about, parameters, writes=route, name=name)(run)


def _one(name: str, about: str, parameters: str, route: str) -> None:
    server.forward(name, about, parameters, route, lambda record: [record])


@server.tool(
    "Delete a group. `confirmation` must be DELETE.", "group_id! confirmation!", writes=f"DELETE {_GROUP}"
)
async def confirm_delete_group(use: Use) -> object:
    if use.args["confirmation"] != "DELETE":
        raise Refused("The group was not deleted, since `confirmation` is not DELETE.")
    await use.call(f"DELETE {_GROUP}")
    return [{"message": f"Group {use.args['group_id']} deleted successfully"}]


# fmt: off
_lister("list_users", "List or search users.", "/api/v1/users", "search filter q", 20)
_lister("list_groups", "List or search groups.", "/api/v1/groups", "search filter q")
_lister("list_group_users", "List a group's members.", _GROUP + "/users", "")
_lister("list_group_apps", "List a group's apps.", _GROUP + "/apps", "")
_lister("list_applications", "List apps.", "/api/v1/apps", "q filter expand include_non_deleted:boolean")
_lister("get_logs", "Read the System Log.", "/api/v1/logs", "since until filter q")
_one("get_user", "Get one user.", "user_id!", f"GET {_USER}")
_one("create_user", "Create a user.", "profile!:object activate:boolean=true", "POST /api/v1/users")
_one("update_user", "Change part of a user's profile.", "user_id! profile!:object", f"POST {_USER}")
_one("get_group", "Get one group.", "group_id!", f"GET {_GROUP}")
_one("create_group", "Create a group.", "profile!:object", "POST /api/v1/groups")
_one("update_group", "Replace a group's profile.", "group_id! profile!:object", f"PUT {_GROUP}")
server.forward("get_application", "Get one app.", "app_id! expand", f"GET {_APP}")
_doer("deactivate_user", "Deactivate a user.", f"POST {_USER}/lifecycle/deactivate",
      "User {user_id} deactivated successfully.")
_doer("delete_deactivated_user", "Delete a deactivated user.", f"DELETE {_USER}",
      "User {user_id} deleted successfully.")
_doer("add_user_to_group", "Add a user to a group.", f"PUT {_MEMBER}",
      "User {user_id} added to group {group_id} successfully")
_doer("remove_user_from_group", "Take a user out of a group.", f"DELETE {_MEMBER}",
      "User {user_id} removed from group {group_id} successfully")
_doer("activate_application", "Activate an app.", f"POST {_APP}/lifecycle/activate",
      "Application {app_id} activated successfully")
_doer("deactivate_application", "Deactivate an app.", f"POST {_APP}/lifecycle/deactivate",
      "Application {app_id} deactivated successfully")
