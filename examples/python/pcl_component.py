"""Calls the component with dicts and lists, guided by the types that it declares."""

from pathlib import Path
from typing import Any

from wasmtime import Engine, Store, WasiConfig
from wasmtime import component as wit


class Pcl:
    """One instance, with no files, network or environment."""

    def __init__(self, path: Path = Path(__file__).parent / "pcl-component/pcl.wasm") -> None:
        engine = Engine()
        self.store = Store(engine)
        self.store.set_wasi(WasiConfig())
        linker = wit.Linker(engine)
        linker.add_wasip2()
        self.instance = linker.instantiate(self.store, wit.Component.from_file(engine, path))

    def call(self, name: str, request: object) -> Any:  # noqa: ANN401
        """Calls a function such as `pack.build`. Names in the answer are in snake_case."""
        function = self.function(name)
        signature = function.type(self.store)
        answer = function(self.store, to_wit(request, signature.params[0][1]))
        function.post_return(self.store)
        return to_json(answer, signature.result)

    def function(self, name: str) -> wit.Func:
        interface, function = name.split(".")
        parent = self.instance.get_export_index(self.store, f"pcl:core/{interface}@1.0.0")
        index = parent and self.instance.get_export_index(self.store, function, parent)
        found = index and self.instance.get_func(self.store, index)
        if not found:
            raise LookupError(f"the component has no function {name}")
        return found


def to_wit(json: Any, kind: wit.ValType | None) -> object:  # noqa: ANN401
    match kind:
        case wit.OptionType():
            return None if json is None else to_wit(json, kind.payload)
        case wit.ListType():
            element = kind.element
            items = [to_wit(item, element) for item in json]
            return bytes(json) if isinstance(element, wit.U8) else items
        case wit.TupleType():
            return tuple(map(to_wit, json, kind.elements))
        case wit.RecordType():
            given = {letters(key): value for key, value in json.items()}
            record = wit.Record()
            for name, field in kind.fields:
                setattr(record, name, to_wit(given.get(letters(name)), field))
            return record
        case wit.EnumType():
            return json.replace("_", "-")
        case wit.VariantType() | wit.ResultType():
            [(key, value)] = json.items() if isinstance(json, dict) else [(json, None)]
            tag = key.replace("_", "-").lower()
            payload = to_wit(value, cases(kind)[tag])
            return wit.Variant(tag, payload) if is_tagged(kind) else payload
        case wit.F32() | wit.F64():
            return float(json)
    return json


def to_json(value: Any, kind: wit.ValType | None) -> object:  # noqa: ANN401
    match kind:
        case wit.OptionType():
            return None if value is None else to_json(value, kind.payload)
        case wit.ListType():
            element = kind.element
            return [to_json(item, element) for item in value]
        case wit.TupleType():
            return list(map(to_json, value, kind.elements))
        case wit.RecordType():
            return {snake(name): to_json(getattr(value, name), of) for name, of in kind.fields}
        case wit.EnumType():
            return snake(value)
        case wit.VariantType() | wit.ResultType():
            options = cases(kind)
            if not is_tagged(kind):
                tag = next(tag for tag, of in options.items() if type(value) in classes(of))
                value = wit.Variant(tag, value)
            key = value.tag.title() if isinstance(kind, wit.ResultType) else snake(value.tag)
            payload = options[value.tag]
            return key if payload is None else {key: to_json(value.payload, payload)}
    return value


def cases(kind: wit.VariantType | wit.ResultType) -> dict[str, wit.ValType | None]:
    return (
        dict(kind.cases) if isinstance(kind, wit.VariantType) else {"ok": kind.ok, "err": kind.err}
    )


def is_tagged(kind: wit.ValType) -> bool:
    """wasmtime leaves out the tag when the payload's class tells the cases apart."""
    return classes(kind) == {wit.Variant}


def classes(kind: wit.ValType | None) -> set[type]:
    found: set[type] = {type(None)} if kind is None else set()
    if kind is not None:
        kind.add_classes(found)
    return found


def snake(name: str) -> str:
    return name.replace("-", "_")


def letters(name: str) -> str:
    """What the snake, camel and kebab spellings of a name have in common."""
    return name.replace("-", "").replace("_", "").lower()
