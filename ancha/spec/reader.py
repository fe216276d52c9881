"""Reads nodes into shapes and reports every problem, where msgspec would stop at the first."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from msgspec import inspect

from ancha.spec.nodes import Node
from ancha.spec.problems import AnchaError, Problem, closest, excerpt, suggest
from ancha.spec.refs import Refs
from ancha.spec.scalars import Invalid, scalar_reader
from ancha.spec.shapes import Objection, Shape, refers

S = TypeVar("S", bound=Shape)
T = TypeVar("T")
Read = Callable[["Reader", Node, str], Any]

BAD: Any = object()  # stands for a value whose problem has been reported
MAX_PROBLEMS = 200
_NULLS = frozenset({"null", "Null", "NULL", "~"})


class Reader:
    """The state of reading one test or config, which may span several files."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.refs = Refs()
        self.plugins: dict[str, Callable[[Node, str], Any]] = {}
        self._partial: set[int] = set()  # shapes that lack a field which could not be read
        self._origins: dict[int, tuple[Shape, Node, str]] = {}

    def read(self, kind: Any, node: Node, path: str) -> Any:
        """A value of type `kind`, or `BAD`."""
        return _reader_for(kind)(self, node, path)

    def read_ref(self, kinds: tuple[str, ...], node: Node, path: str) -> Any:
        return self.read(Annotated[str, refers(*kinds)], node, path)

    def report(self, node: Node, path: str, code: str, message: str, hint: str) -> Any:
        self.problems.append(Problem(code, message, hint, node.file, node.line, path or None))
        if len(self.problems) >= MAX_PROBLEMS:
            raise self._error()
        return BAD

    def mismatch(self, node: Node, path: str, wanted: str) -> Any:
        hint = f"Write {wanted}."
        if node.value is None:
            found, hint = "nothing", f"Write {wanted}. If it starts with #, put quotes around it."
        elif isinstance(node.value, str):
            found = f"`{excerpt(node.value, 40)}`"
        else:
            found = f"a list of {len(node.value)}" if isinstance(node.value, list) else "a mapping"
            found = found if node.value else "empty"
        return self.report(node, path, "wrong_type", f"should be {wanted}, but is {found}", hint)

    def unknown_key(self, key: str, node: Node, path: str, known: Iterable[str]) -> None:
        hint = suggest(key, known)
        if node.value is None and not closest(key, known):
            hint = "If it is the rest of some text, put quotes around that text: a comma ends it inside { }."
        self.report(node, join(path, excerpt(key)), "unknown_key", f"unknown key `{excerpt(key)}`", hint)

    def origin(self, shape: Shape) -> tuple[Node, str]:
        return self._origins[id(shape)][1:]

    def object(self, objection: Objection) -> None:
        subject, field, message, hint = objection
        _, node, path = self._origins[id(subject)]
        # What looks wrong in a shape with a default in place of a bad field has been reported already.
        if id(subject) not in self._partial:
            self.report(node.get(field) or node, join(path, field), "invalid_value", message, hint)

    def finish(self) -> None:
        """Raise `AnchaError` if anything was wrong."""
        for shape, _, _ in self._origins.values():
            for objection in shape.review():
                self.object(objection)
        self.problems.extend(self.refs.problems())
        if self.problems:
            raise self._error()

    def read_more(self, read: Callable[[], T]) -> T:
        """After `finish`, read something that uses the file's refs. If it is wrong, it leaves no trace."""
        refs, self.refs = self.refs, self.refs.without_uses()
        self.problems, self._origins, self._partial = [], {}, set()
        try:
            value = read()
            self.finish()
        except AnchaError:
            self.refs = refs
            raise
        return value

    def _error(self) -> AnchaError:
        ordered = sorted(dict.fromkeys(self.problems), key=lambda p: (p.file or "", p.line or 0))
        return AnchaError(*ordered[:MAX_PROBLEMS])


def join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def unwrap(info: inspect.Type) -> tuple[inspect.Type, dict[str, Any]]:
    """A type without its annotations and its `| None`, and the notes that they held."""
    notes: dict[str, Any] = {}
    while True:
        if isinstance(info, inspect.Metadata):
            notes = (info.extra_json_schema or {}) | (info.extra or {}) | notes
            info = info.type
        elif isinstance(info, inspect.UnionType) and info.includes_none:
            notes["nullable"] = True
            others = tuple(one for one in info.types if not isinstance(one, inspect.NoneType))
            info = others[0] if len(others) == 1 else inspect.UnionType(others)
        else:
            return info, notes


@cache
def _reader_for(kind: Any) -> Read:
    return compile_reader(inspect.type_info(kind))


def compile_reader(annotated: inspect.Type) -> Read:
    info, notes = unwrap(annotated)
    if "later" in notes:
        name = notes["later"]
        return lambda reader, node, path: reader.plugins[name](node, path) if name in reader.plugins else node
    if isinstance(info, inspect.AnyType) and "parse" not in notes:
        return lambda reader, node, path: _free_form(node)
    if isinstance(info, inspect.StructType):
        read = _struct_reader(info)
    elif isinstance(info, inspect.ListType | inspect.VarTupleType):
        read = _list_reader(info)
    elif isinstance(info, inspect.TupleType):
        read = _tuple_reader(info)
    elif isinstance(info, inspect.DictType):
        read = _dict_reader(info)
    elif isinstance(info, inspect.UnionType):
        read = _union_reader(info)
    else:
        read = _scalar_reader(info, notes)
    if not notes.get("nullable"):
        return read
    return lambda reader, node, path: None if _is_null(node) else read(reader, node, path)


def _is_null(node: Node) -> bool:
    return node.value is None or (isinstance(node.value, str) and not node.quoted and node.value in _NULLS)


def _free_form(node: Node) -> Any:
    """JSON that no shape describes, such as Slack blocks: unquoted scalars are read as JSON reads them."""
    if isinstance(node.value, dict):
        return {key: _free_form(item) for key, item in node.value.items()}
    if isinstance(node.value, list):
        return [_free_form(item) for item in node.value]
    if _is_null(node):
        return None
    if not node.quoted:
        if node.value in ("true", "false"):
            return node.value == "true"
        if node.value.isascii() and node.value.isdigit() and str(int(node.value[:18])) == node.value:
            return int(node.value)
    return node.value


def _scalar_reader(info: inspect.Type, notes: Mapping[str, Any]) -> Read:
    convert = scalar_reader(info, notes)
    declares, kinds = notes.get("declares"), notes.get("refers")
    is_prose = isinstance(info, inspect.StrType) and not (info.pattern or declares or kinds)
    wanted = "a ref" if kinds else "text" if isinstance(info, inspect.StrType) else "a single value"

    def read(reader: Reader, node: Node, path: str) -> Any:
        if not isinstance(node.value, str):
            return reader.mismatch(node, path, wanted)
        if node.cut and is_prose:
            kept = excerpt(node.value[-30:])
            message = f"is cut short after `{kept}`, because YAML takes ` #` to begin a comment"
            return reader.report(
                node, path, "invalid_value", message, "Put quotes around the text, or a space after #."
            )
        try:
            if kinds:
                return reader.refs.use(kinds, node, path)
            return reader.refs.declare(declares, node) if declares else convert(node.value)
        except Invalid as error:
            return reader.report(node, path, "invalid_value", error.message, error.hint)

    return read


def _list_reader(info: inspect.ListType | inspect.VarTupleType) -> Read:
    read_item = compile_reader(info.item_type)
    build = list if isinstance(info, inspect.ListType) else tuple

    def read(reader: Reader, node: Node, path: str) -> Any:
        if not isinstance(node.value, list) and not (node.value is None and not info.min_length):
            return reader.mismatch(node, path, "a list, such as [a, b]")
        if info.min_length and not node.value:
            return reader.report(node, path, "invalid_value", "is an empty list", "List at least one.")
        items = [read_item(reader, item, f"{path}[{item.index}]") for item in node.value or ()]
        return build(item for item in items if item is not BAD)

    return read


def _tuple_reader(info: inspect.TupleType) -> Read:
    readers = [compile_reader(item) for item in info.item_types]

    def read(reader: Reader, node: Node, path: str) -> Any:
        if not isinstance(node.value, list) or len(node.value) != len(readers):
            return reader.mismatch(node, path, f"a list of {len(readers)}")
        items = [
            one(reader, item, f"{path}[{item.index}]") for one, item in zip(readers, node.value, strict=True)
        ]
        return BAD if BAD in items else tuple(items)

    return read


def _dict_reader(info: inspect.DictType) -> Read:
    read_value = compile_reader(info.value_type)

    def read(reader: Reader, node: Node, path: str) -> Any:
        if not isinstance(node.value, dict):
            return reader.mismatch(node, path, "a mapping")
        items = {key: read_value(reader, item, join(path, key)) for key, item in node.value.items()}
        return {key: item for key, item in items.items() if item is not BAD}

    return read


def _union_reader(info: inspect.UnionType) -> Read:
    """The members of a union differ in form: a mapping, a list or a single value."""
    readers = {_form(unwrap(member)[0]): compile_reader(member) for member in info.types}
    first = next(iter(readers.values()))
    return lambda reader, node, path: readers.get(type(node.value), first)(reader, node, path)


def _form(info: inspect.Type) -> type:
    if isinstance(info, inspect.StructType | inspect.DictType):
        return dict
    return list if isinstance(info, inspect.ListType | inspect.VarTupleType) else str


def _struct_reader(info: inspect.StructType) -> Read:
    shape: Any = info.cls
    fields = {field.encode_name: (field.name, compile_reader(field.type)) for field in info.fields}
    keys = fields | {alias: fields[key] for alias, key in shape.aliases.items()}
    required = {field.name: field.encode_name for field in info.fields if field.required}

    def read(reader: Reader, node: Node, path: str) -> Any:
        if not isinstance(node.value, dict) and not (node.value is None and not required):
            return reader.mismatch(node, path, "a mapping")
        values: dict[str, Any] = {}
        prefix, whole = f"{path}." if path else "", True
        for key, item in (node.value or {}).items():
            if key not in keys:
                reader.unknown_key(key, item, path, keys)
                continue
            name, read_field = keys[key]
            if name in values:
                message = f"`{key}` is another name for a key that is already given"
                reader.report(item, prefix + key, "repeated_key", message, "Keep one of them.")
                continue
            values[name] = value = read_field(reader, item, prefix + key)
            whole = whole and value is not BAD
        for name in required:
            if name not in values:
                _report_missing(reader, required[name], node, path, keys)
                whole = False
        if not whole:
            values = {name: value for name, value in values.items() if value is not BAD}
            if required.keys() - values.keys():
                return BAD
        built = shape(**values)
        reader._origins[id(built)] = (built, node, path)
        if not whole:
            reader._partial.add(id(built))
        return built

    return read


def _report_missing(reader: Reader, key: str, node: Node, path: str, known: Collection[str]) -> None:
    # A misspelt key has been reported already, with this one as the fix.
    if not any(closest(given, known) == key for given in node.value if given not in known):
        reader.report(node, join(path, key), "missing_key", f"`{key}` is required", f"Add `{key}:`.")
