"""sktime's `.ts` format."""

from tsactive.data.dataset import Dataset
from tsactive.data.formats.text import Lines, Row, collect


def read_ts(lines: Lines) -> Dataset:
    labelled = False
    for _, text in lines:
        words = text.lower().split()
        if words[0] == "@data":
            break
        labelled |= words[:2] in (["@classlabel", "true"], ["@targetlabel", "true"])
    return collect(_row(line, text, labelled) for line, text in lines)


def _row(line: int, text: str, labelled: bool) -> Row:
    channels = text.removesuffix(":").split(":")
    label = channels.pop().strip() if labelled else None
    return Row(line, channels, label)
