"""B2: runs one skill."""

from smalti.course import project
from smalti.course.files import InputError, Json, Outdir, PathLike, read_json
from smalti.course.script import parser_for, run_script
from smalti.course.skills import workspace_of
from smalti.course.tools_config import imported
from smalti.system.concurrency import in_background
from smalti.tools import Facts, Tool, execute


def skill_names() -> list[str]:
    """Each `skills/NAME.py` has a function NAME."""
    return sorted(file.stem for file in project.path("skills").glob("[!_]*.py"))


def skill_named(name: str) -> Tool:
    return Tool(imported(f"skills.{name}", name))


def run_skill(
    skill_name: str, input_data: Json, data_root: PathLike | None = None, output_dir: PathLike | None = None
) -> Json:
    """Gives the SkillResult. `output_dir` is for the files that the skill itself makes."""
    if skill_name not in skill_names():
        raise InputError(f"There is no skill {skill_name!r}. The skills are: {', '.join(skill_names())}.")
    if not isinstance(input_data, dict):
        raise InputError("A skill's input is one JSON object of arguments.")
    facts = Facts(workspace_of(data_root, output_dir), {skill_name: skill_named(skill_name)})
    with in_background(execute("", skill_name, input_data, facts, repair=False)) as outcome:
        return outcome.result().result.model_dump()


def main() -> int:
    parser = parser_for(__doc__, "--input", "--outdir")
    parser.add_argument("--skill", required=True, choices=skill_names())
    parser.add_argument("--data_root", metavar="DIR", help="By default, the project's data folder.")
    flags = parser.parse_args()

    def work() -> str | None:
        given, out, name = read_json(flags.input), Outdir(flags.outdir), f"{flags.skill}_result.json"
        if not isinstance(given, dict):
            raise InputError(f"{flags.input} should hold one JSON object of arguments.")
        result = run_skill(flags.skill, given, flags.data_root, out.folder)
        out.write_json(name, result)
        fields = {key: result[key] for key in ("skill_name", "status", "latency_ms")}
        out.log("skill_run_log.jsonl", **fields, result_path=out.path(name))
        return out.path(name)

    return run_script(work)
