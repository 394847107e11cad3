"""Write C that describes and calls every function of the header, for test_misuse.c and test_reentry.c."""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(r"/\*\*((?:(?!\*/).)*)\*/\s*PFAFF_API ([^;(]*?)(pfaff_\w+)\(([^;]*)\);", re.DOTALL)


def parameters(text):
    for parameter in [] if text == "void" else " ".join(text.split()).split(", "):
        kind, name, length = re.fullmatch(r"(.*?) ?(\w+)(\[.*\])?", parameter).groups()
        yield kind + (" *" if length else ""), name


def member(kind):
    if kind.endswith("_fn"):
        return "function"
    return "pointer" if "*" in kind else "number" if kind == "double" else "whole"


def told_of(name, comment):
    """What the header says of a parameter, less what it says of a failure."""
    told = re.search(rf"@param {name}\s(.*?)(?=@param|@return|$)", " ".join(comment.replace("*", " ").split()))
    return re.sub(r"NULL (on failure|only if)", "", told[1])


def main(header):
    rows = []
    print('#include "guest/calls.h"')
    for comment, result, name, text in DECLARATION.findall(header):
        result, listed = result.strip(), list(parameters(text))
        arguments = ", ".join(f"({kind})a[{i}].{member(kind)}" for i, (kind, _) in enumerate(listed))
        kept = "" if result == "void" else f"result.{member(result)} = "
        kept += "(void *)" if "*" in result else ""
        print(f"static value call_{name}(const value *a)")
        print(f"{{ value result = {{0}}; {kept}{name}({arguments}); return result; }}")
        described = ", ".join(
            f'{{"{kind}", "{called}", {int("NULL" in told_of(called, comment))}, '
            f"{int('NaN' in told_of(called, comment))}}}"
            for kind, called in listed
        )
        rows.append(f'{{"{name}", "{result}", call_{name}, {len(listed)}, {{{described or "{0}"}}}}},')
    print("const function functions[] = {", *rows, "};", sep="\n")
    print("const size_t function_count = COUNT(functions);")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8"))
