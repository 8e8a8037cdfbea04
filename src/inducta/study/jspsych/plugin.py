"""Write a jsPsych plugin that shows a task's trials with the task's own script and words."""

import re
import shutil
from pathlib import Path

from pydantic_core import to_json

from inducta.files import write_text
from inducta.study.settings import Study

_HERE = Path(__file__).parent
_PAGE = _HERE.parent / "page"
_IMPORT = re.compile(r"""(?:from|import)\s*["']\./([\w-]+\.js)["']""")


def write_plugin(study: Study, folder: Path) -> None:
    """Write inducta.js, inducta.css and the modules that they need. None holds a secret."""
    folder.mkdir()
    script, words = study.design.script, study.wording
    modules = [("inducta.js", _HERE / "inducta.js"), ("task.js", script)]
    for name, source in modules:
        shutil.copyfile(source, folder / name)
        for needed in _IMPORT.findall(source.read_text(encoding="utf-8")):
            if (_PAGE / needed).is_file() and needed not in dict(modules):
                modules.append((needed, _PAGE / needed))

    own = {key: text for key, text in words.task.items() if isinstance(text, str)}
    settings = {
        "language": words.file.language,
        "direction": words.file.direction,
        "view": study.design.view(),
        "texts": {"page": words.page, "task": own},
    }
    write_text(folder / "settings.js", f"export default {to_json(settings, indent=2).decode()};\n")

    # The page's rules for headings and buttons must not reach jsPsych's other screens.
    page = (_PAGE / "page.css").read_text(encoding="utf-8").replace(":root", "&")
    sheets = [_HERE / "inducta.css", _PAGE / "trial.css", script.with_suffix(".css")]
    rest = [path.read_text(encoding="utf-8") for path in sheets if path.is_file()]
    write_text(folder / "inducta.css", "\n".join([f":where(.inducta) {{\n{page}}}\n", *rest]))
