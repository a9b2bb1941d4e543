"""A program written against a release works with every later one. Run this file to record new names."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import intaglio
from command import succeed
from intaglio.openexplorer import hbdk4

ROOT = Path(__file__).resolve().parents[2]
RECORD = ROOT / "tests" / "released" / "names.txt"
MADE_BY_FUNCTIONS = (intaglio.Model, intaglio.Compilation, hbdk4.compiler.Module)
# They import PyTorch when first asked for, and so are not in `__all__`.
LAZY = {"intaglio.openexplorer": ["FCOSMultiStrideCatFilter", "filter", "get_annotation", "set_annotation"]}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("intaglio")


def parameters_of(name, function):
    """A line for each, so that a new one only adds a line."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        default = parameter.default
        is_plain = default is None or type(default) in (bool, int, float, str)
        value = "" if default is parameter.empty else f"={default!r}" if is_plain else "=..."
        prefixes = {parameter.KEYWORD_ONLY: "", parameter.VAR_KEYWORD: "**"}
        yield f"{name}({prefixes.get(parameter.kind, f'{place}: ')}{parameter.name}{value})"


def python_names():
    modules = [module.name for module in pkgutil.walk_packages(intaglio.__path__, "intaglio.")]
    for module in map(importlib.import_module, ["intaglio", *(name for name in modules if "._" not in name)]):
        own = [name for name, value in vars(module).items() if name[0] != "_" and is_ours(value)]
        for name in [*getattr(module, "__all__", own), *LAZY.get(module.__name__, [])]:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            yield path
            if not is_ours(value):
                continue
            if inspect.isfunction(value):
                yield from parameters_of(path, value)
            for key, member in vars(value).items() if inspect.isclass(value) else ():
                if key[0] != "_":
                    yield f"{path}.{key}"
                is_constructor = key == "__init__" and value not in MADE_BY_FUNCTIONS
                if inspect.isfunction(member) and (key[0] != "_" or is_constructor):
                    yield from parameters_of(f"{path}.{key}", member)


def c_names():
    """Functions, types and constants whole, since their layout counts too."""
    header = re.sub(
        r"/\*.*?\*/|^#.*?$|^extern .*?$|^}$",
        "",
        (ROOT / "include/intaglio/runtime.h").read_text(),
        flags=re.S | re.M,
    )
    for declaration in re.findall(r"[^;{]+(?:{.*?}[^;]*)?;", header, re.S):
        if "enum" in declaration:
            yield from re.findall(r"\w+ = \d+", declaration)
        else:
            yield " ".join(declaration.split())


def cpp_declarations(text, scope):
    """Fields and enumerators have their place, since programs rely on the order."""
    enumeration = re.compile(r"enum class (\w+)[^{]*{(.*?)};", re.S)
    for name, body in enumeration.findall(text):
        yield from (f"{scope}::{name} {place}: {word}" for place, word in enumerate(re.findall(r"\w+", body)))
    statements = [" ".join(words.split()) for words in enumeration.sub("", text).split(";") if words.strip()]
    fields = [line for line in statements if scope != "intaglio" and re.fullmatch(r"[^(]*", line)]
    for line in statements:
        if not re.search(r"\b(Executable|Execution|Stages)\b", line):
            yield f"{scope} {fields.index(line)}: {line}" if line in fields else f"{scope}: {line}"


def cpp_names():
    """This leans on clang-format's layout of the headers."""
    hidden = r"//.*|^#.*|^(namespace .*|}  (?=//))| public:|^ private:(?s:.*?)(?=^};)|\[\[nodiscard]]"
    function_body = r"(\)(?: const)?)(?:\s+:.*?)? {(?:.*}$|$(?s:.*?)^ {0,2}}$)"
    record = re.compile(r"^(?:struct|class) (\w+)[^;{]*{(.*?)^};", re.S | re.M)
    for header in ROOT.glob("include/intaglio/*.hpp"):
        text = re.sub(hidden, "", header.read_text(), flags=re.M)
        text = re.sub(function_body, r"\1;", text, flags=re.M)
        for name, members in record.findall(text):
            yield from cpp_declarations(members, f"intaglio::{name}")
        yield from cpp_declarations(record.sub("", text), "intaglio")


def config_keys():
    table = (
        (ROOT / "src/vendors/horizon/configs/keys.cc").read_text().split("kSections = {")[1].split("};")[0]
    )
    return [f"config: {key}" for key in re.findall(r'{"(\w+)"', table)]


def commands_and_flags(*command):
    usage = succeed(*command, "--help").stdout
    words = " ".join(["intaglio", *command])
    yield words
    for flags in re.findall(r"^  (-\S+)", usage, re.M):
        yield from (f"{words} {flag}" for flag in flags.split(",") if flag not in ("-h", "--help"))
    listed = re.findall(r"^(?:Subcommands|OpenExplorer's commands):\n((?: .*\n)+)", usage, re.M)
    subcommands = re.findall(r"^  ([a-z]\S*)", "".join(listed), re.M)
    assert subcommands or f"Example:\n  {words}" in usage, f"{words} --help has no example"
    for name in subcommands:
        yield from commands_and_flags(*command, name)


def public_names():
    return {*python_names(), *c_names(), *cpp_names(), *config_keys(), *commands_and_flags()}


def test_the_public_names_are_the_recorded_ones():
    recorded, current = set(RECORD.read_text().splitlines()), public_names()
    assert sorted(recorded - current) == [], "these are released, and must stay"
    assert sorted(current - recorded) == [], f"make these private, or run `python {__file__}`"


if __name__ == "__main__":
    RECORD.write_text(
        "".join(f"{line}\n" for line in sorted({*RECORD.read_text().splitlines(), *public_names()}))
    )
