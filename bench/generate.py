"""Writes the CoreFn of a large project, which grows in one direction, and prints what its Main.main must print.

python3 bench/generate.py /tmp/wide cases 5000
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

# JSON is built as text, because Python's encoder cannot nest thousands of levels deep.
Json = str

SPAN = '{"end":[1,1],"start":[1,1]}'
PLAIN = f'"annotation":{{"meta":null,"sourceSpan":{SPAN}}}'
BINDINGS_PER_MODULE = 25
MODULUS, SEED = 65521, 7

FFI = f"""return {{
  mix = function(a) return function(b) return (a * 31 + b) % {MODULUS} end end,
  isEven = function(a) return a % 2 == 0 end,
  seed = tonumber("{SEED}"),
  log = function(a) return function() print(a) end end,
}}
"""


def mixed(a: int, b: int) -> int:
    return (a * 31 + b) % MODULUS


def node(kind: str, fields: str) -> Json:
    return f'{{{PLAIN},"type":"{kind}",{fields}}}'


def int_literal(value: int) -> Json:
    return f'{{"literalType":"IntLiteral","value":{value}}}'


def integer(value: int) -> Json:
    return node("Literal", f'"value":{int_literal(value)}')


def local(name: str) -> Json:
    return node("Var", f'"value":{{"identifier":"{name}","sourcePos":[1,1]}}')


def top(module: str, name: str) -> Json:
    return node("Var", f'"value":{{"identifier":"{name}","moduleName":["{module}"]}}')


def apply(function: Json, *arguments: Json) -> Json:
    for argument in arguments:
        function = node("App", f'"abstraction":{function},"argument":{argument}')
    return function


def function(parameter: str, body: Json) -> Json:
    return node("Abs", f'"argument":"{parameter}","body":{body}')


def mix(a: Json, b: Json) -> Json:
    return apply(top("Base", "mix"), a, b)


def case(subject: Json, arms: list[tuple[Json, Json]], otherwise: Json) -> Json:
    """Each arm is a literal and its result."""
    rows = [(f'"binderType":"LiteralBinder","literal":{literal}', result) for literal, result in arms]
    rows.append(('"binderType":"NullBinder"', otherwise))
    texts = (f'{{"binders":[{{{PLAIN},{binder}}}],"expression":{body},"isGuarded":false}}' for binder, body in rows)
    return node("Case", f'"caseAlternatives":[{",".join(texts)}],"caseExpressions":[{subject}]')


def if_even(subject: Json, yes: Json, no: Json) -> Json:
    return case(apply(top("Base", "isEven"), subject), [('{"literalType":"BooleanLiteral","value":true}', yes)], no)


def binds(bindings: dict[str, Json]) -> Json:
    one = '{{{},"bindType":"NonRec","expression":{},"identifier":"{}"}}'
    return f"[{','.join(one.format(PLAIN, value, name) for name, value in bindings.items())}]"


HOLE = "\0"


def nest(layers: list[Json], innermost: Json) -> Json:
    """Puts each layer in the `HOLE` of the one before it, in linear time."""
    halves = [layer.split(HOLE) for layer in layers]
    return "".join([*(before for before, _ in halves), innermost, *(after for _, after in reversed(halves))])


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def module(self, name: str, imports: list[str], bindings: dict[str, Json], foreign: list[str]) -> None:
        imported = ",".join(f'{{{PLAIN},"moduleName":["{each}"]}}' for each in imports)
        path = self.folder / "output" / name / "corefn.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f'{{"builtWith":"0.15.15","comments":[],"decls":{binds(bindings)},'
            f'"exports":{json.dumps([*bindings, *foreign])},"foreign":{json.dumps(foreign)},"imports":[{imported}],'
            f'"moduleName":["{name}"],"modulePath":"src/{name}.purs","reExports":{{}},"sourceSpan":{SPAN}}}'
        )

    def finish(self, imports: list[str], bindings: dict[str, Json], run: Json) -> None:
        """Writes Base, and a Main that prints `run` of a number that the compiler cannot know."""
        step = function("m", function("k", function("s", apply(local("k"), apply(local("m"), local("s")), local("s")))))
        self.module("Base", [], {"bind": step}, ["mix", "isEven", "seed", "log"])
        (self.folder / "src").mkdir(exist_ok=True)
        (self.folder / "src/Base.lua").write_text(FFI)
        main = apply(top("Base", "log"), apply(run, top("Base", "seed")))
        self.module("Main", ["Base", *imports], {**bindings, "main": main}, [])


def call_tree(project: Project, count: int, per_module: int) -> int:
    """Function i has a branch, and calls functions 2i+1 and 2i+2. Every fourth is called twice by its parent."""

    def module_of(index: int) -> str:
        return f"M{index // per_module}"

    def callees(index: int) -> list[int]:
        children = [child for child in (2 * index + 1, 2 * index + 2) if child < count]
        return children + [child for child in children if child % 4 == 0]

    def definition(index: int) -> Json:
        x = local("x")
        body = if_even(x, mix(x, integer(index)), mix(integer(index), x))
        for callee in callees(index):
            body = apply(top(module_of(callee), f"f{callee}"), body)
        return function("x", body)

    def result(index: int, x: int) -> int:
        x = mixed(x, index) if x % 2 == 0 else mixed(index, x)
        for callee in callees(index):
            x = result(callee, x)
        return x

    for start in range(0, count, per_module):
        members = range(start, min(start + per_module, count))
        imports = {module_of(callee) for index in members for callee in callees(index)} - {module_of(start)}
        project.module(module_of(start), ["Base", *sorted(imports)], {f"f{i}": definition(i) for i in members}, [])
    project.finish(["M0"], {}, top("M0", "f0"))
    return result(0, SEED)


def bindings(project: Project, size: int) -> int:
    """One module of `size` functions."""
    return call_tree(project, size, size)


def modules(project: Project, size: int) -> int:
    """`size` modules of 25 functions."""
    return call_tree(project, size * BINDINGS_PER_MODULE, BINDINGS_PER_MODULE)


def chain(project: Project, size: int) -> int:
    """`size` binds in a reader monad, each of which needs the result before it."""
    layers, value = [], 0
    for index in range(size):
        action = function("s", mix(local(f"x{index - 1}") if index else integer(0), local("s")))
        layers.append(apply(top("Base", "bind"), action, function(f"x{index}", HOLE)))
        value = mixed(value, SEED)
    project.finish([], {"run": nest(layers, function("s", local(f"x{size - 1}")))}, top("Main", "run"))
    return value


def variables(project: Project, size: int) -> int:
    """`size` locals, each made from the one before it, and all used again in reverse."""
    values, definitions = [SEED], {}
    for index in range(1, size + 1):
        definitions[f"x{index}"] = mix(local(f"x{index - 1}"), integer(index))
        values.append(mixed(values[-1], index))
    total = 0
    for value in reversed(values):
        total = mixed(value, total)
    body = nest([mix(local(f"x{index}"), HOLE) for index in range(size + 1)], integer(0))
    run = function("x0", node("Let", f'"binds":{binds(definitions)},"expression":{body}'))
    project.finish([], {"run": run}, top("Main", "run"))
    return total


def cases(project: Project, size: int) -> int:
    """A case with `size` arms."""
    arms = [(int_literal(index), mix(local("x"), integer(index))) for index in range(size)]
    project.finish([], {"run": function("x", case(local("x"), arms, integer(0)))}, top("Main", "run"))
    return mixed(SEED, SEED) if size > SEED else 0


DIRECTIONS: dict[str, Callable[[Project, int], int]] = {
    direction.__name__: direction for direction in (bindings, modules, chain, variables, cases)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("direction", choices=DIRECTIONS)
    parser.add_argument("size", type=int)
    options = parser.parse_args()
    print(DIRECTIONS[options.direction](Project(options.folder), options.size))


if __name__ == "__main__":
    main()
