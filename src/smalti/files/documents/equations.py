"""An Office equation on one line, as it would be typed: `(a+b)/2`, `x^2`, `√2`."""

from smalti.files.looks import as_one_term
from smalti.files.markup import Element, attributes_of, name_of


def on_one_line(node: Element) -> str:
    name = name_of(node)

    def parts(wanted: str) -> list[str]:
        return [on_one_line(child) for child in node.iterchildren(f"{{*}}{wanted}")]

    def part(wanted: str) -> str:
        return "".join(parts(wanted))

    def after(sign: str, wanted: str) -> str:
        return sign + as_one_term(text) if (text := part(wanted)) else ""

    def setting(wanted: str, usual: str) -> str:
        return attributes_of(node.find(f"{{*}}{name}Pr/{{*}}{wanted}")).get("val", usual)

    match name:
        case "t":
            return str(node.text or "")
        case "del" | "moveFrom":
            return ""
        case "f":
            bar = " choose " if setting("type", "") == "noBar" else "/"
            fraction = as_one_term(part("num")) + after(bar, "den")
            if (node.xpath("string(preceding-sibling::*[1])") or " ")[-1] in "÷/":
                return f"({fraction})"
            return f" {fraction} "  # or 2 and 3/4 would be 23/4
        case "sSup" | "sSub" | "sSubSup":
            base = part("e").strip()
            is_whole = base.isalnum() or node.find("{*}e/{*}d") is not None
            return (base if is_whole else as_one_term(base)) + after("_", "sub") + after("^", "sup") + " "
        case "sPre":
            return f" {after('_', 'sub')}{after('^', 'sup')} {part('e')}"
        case "rad":
            degree = part("deg")
            return f"({part('e').strip()})^(1/{as_one_term(degree)}) " if degree else after("√", "e") + " "
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(parts("e")) + setting("endChr", ")")
        case "nary":
            return f"{setting('chr', '∫')}{after('_', 'sub')}{after('^', 'sup')} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + after("_" if name == "limLow" else "^", "lim")
        case "acc" | "bar":
            return part("e") + setting("chr", "\u0302" if name == "acc" else "\u0305")
        case "m":
            return f"[{'; '.join(parts('mr'))}]"
        case "mr" | "eqArr":
            return (", " if name == "mr" else "; ").join(parts("e"))
    return " ".join("".join(map(on_one_line, node)).split()) if name != "r" else part("t")
