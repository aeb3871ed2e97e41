"""Lists what a program may rely on in an interface, one line for each thing, so that two states can be compared."""

from typing import NamedTuple


class Promise(NamedTuple):
    owner: str
    """The command, function, route or JSON object."""
    what: str
    required: bool = False
    """The caller has to give it."""


def of_commands(commands):
    for command, parameters in commands.items():
        yield Promise(command, "")
        for parameter in parameters:
            for spelling in parameter.removesuffix(" (required)").split("/"):
                yield Promise(command, spelling, parameter.endswith("(required)"))


def of_python(names):
    for name, shape in names.items():
        yield Promise(name, "")
        for member, parameters in shape.items() if isinstance(shape, dict) else [("", shape)]:
            yield Promise(f"{name}.{member}", "")
            for position, parameter in enumerate(parameters):
                yield Promise(f"{name}.{member}", f"{parameter.rstrip('=')} at {position}", parameter[-1] != "=")


def of_openapi(document):
    def forms(schema):
        """The alternatives of a schema. References are followed, since the names of types are not promised."""
        if "$ref" in schema:
            return forms(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        return [form for each in schema["oneOf"] for form in forms(each)] if "oneOf" in schema else [schema]

    def of_value(place, schema, sent, above=()):
        types = sorted({str(form.get("type")) for form in forms(schema)})
        # A request may come to take more types, but an answer must keep the very ones that it had.
        yield from (Promise(place, f"is {each}") for each in (types if sent else [" or ".join(types)]))
        for form in (form for form in forms(schema) if form not in above):
            yield from (Promise(place, f"can be {value}") for value in form.get("enum", ()))
            inner = {f".{name}": each for name, each in form.get("properties", {}).items()}
            yield from (Promise(place, name, sent and name[1:] in form.get("required", ())) for name in inner)
            if isinstance(member := form.get("items", form.get("additionalProperties")), dict):
                inner["[]"] = member
            inner |= {f"[{position}]": each for position, each in enumerate(form.get("prefixItems", ()))}
            for name, each in inner.items():
                yield from of_value(place + name, each, sent, (*above, form))

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield Promise(route := f"{method.upper()} {path}", "")
            for each in operation.get("parameters", ()):
                yield Promise(route, each["name"], each["required"])
                yield from of_value(f"{route} {each['name']}", each["schema"], sent=True)
            if request := operation.get("requestBody"):
                yield Promise(route, "a body", request["required"])
            for part, body in {"request": request or {}, **operation["responses"]}.items():
                for media, content in body.get("content", {}).items():
                    yield from of_value(f"{route} {part} {media}", content.get("schema", {}), sent=part == "request")


READERS = {"commands": of_commands, "mcp": of_commands, "openapi": of_openapi, "python": of_python}


def broken(interface, released, today):
    """What was taken away, and what a caller now has to give that it did not have to before."""
    then, now = (set(READERS[interface](each)) for each in (released, today))
    gone = {each[:2] for each in then} - {each[:2] for each in now}
    owners = {each.owner for each in then}
    demanded = {each[:2] for each in now - then if each.required and each.owner in owners}
    return sorted([f"gone: {' '.join(each)}" for each in gone] + [f"required: {' '.join(each)}" for each in demanded])
