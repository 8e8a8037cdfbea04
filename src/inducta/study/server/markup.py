"""Turn the researcher's Markdown into safe HTML, and find its pictures."""

from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from inducta.errors import InputError

IMAGES = "images"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def _star_in_word(state: StateInline, silent: bool) -> bool:
    """The star in Teilnehmer*innen starts no emphasis."""
    text, at = state.src, state.pos
    if not (text[at] == "*" and text[at - 1 : at].isalpha() and text[at + 1 : at + 2].islower()):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


class Markup:
    """Any HTML in the source stays text, and an indented paragraph is not code."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / IMAGES
        self.images = {
            path.relative_to(self._folder).as_posix(): path
            for path in sorted(self._folder.rglob("[!.]*"))
            if path.suffix.lower() in _SUFFIXES and path.is_file()
        }
        self._parser = MarkdownIt("js-default").disable("code")
        self._parser.inline.ruler.before("emphasis", "star_in_word", _star_in_word)

    def render(self, markdown: str) -> str:
        """The HTML. A picture that the page could not show is an error."""
        for block in self._parser.parse(markdown):
            for token in block.children or []:
                if token.type == "image":
                    self._require(unquote(str(token.attrs["src"])).removeprefix("./"))
        return self._parser.render(markdown)

    def _require(self, source: str) -> None:
        folder, _, name = source.partition("/")
        if not (source.startswith("data:") or (folder == IMAGES and name in self.images)):
            raise InputError(
                f"A text shows the picture {source}, which the study does not have. Save it in "
                f"{self._folder} ({', '.join(_SUFFIXES)}), and write ![words]({IMAGES}/NAME)."
            )
