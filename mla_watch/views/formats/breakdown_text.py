"""Endings and reward parts as text, which the terminal and the report both show."""

from pathlib import PurePosixPath

from mla_watch.in_trainer.inspection.ledger import AT_END, NOT_TRACED, OTHER_PENALTY, OTHER_REWARD
from mla_watch.measures.breakdown import Breakdown, Ending
from mla_watch.measures.tracing import Lines, Part
from mla_watch.model.wording import number, percent, plural, signed, some_of

MOST_ENDINGS, MOST_PARTS, MOST_PLACES = 6, 6, 2


def success_text(breakdown: Breakdown) -> str:
    """Empty where there is no rate."""
    if breakdown.success_rate is None:
        return ""
    first = breakdown.success_at_first
    return percent(breakdown.success_rate) + ("" if first is None else f", and {percent(first)} at first")


def caveats(breakdown: Breakdown) -> list[str]:
    """What the figures would otherwise be taken to say, and do not."""
    found = []
    if steps := breakdown.steps_long_ago:
        episodes = plural(round(breakdown.tally.episodes), "episode")
        found.append(f'"Now" is the {episodes} that ended in steps {steps[0]:,} to {steps[1]:,}.')
    if breakdown.is_goal_hidden:
        found.append("There is no success rate: the reward of a step varies so much that it may hide the goal's.")
    return found


def ending_rows(breakdown: Breakdown) -> list[list[str]]:
    """The first row is the head. A column with nothing to say is left out."""
    by_size = sorted(breakdown.endings, key=lambda each: -max(each.share, each.share_at_first or 0))
    rest = by_size[MOST_ENDINGS - 1 :] if len(by_size) > MOST_ENDINGS else []
    has_lines = any(each.lines for each in breakdown.endings)
    rows = [
        [
            ending_name(each),
            places_of(each.lines) or NOT_TRACED * _is_untraced(each, has_lines),
            percent(each.share),
            "" if each.share_at_first is None else percent(each.share_at_first),
            "" if each.episode_return is None else number(each.episode_return),
        ]
        for each in breakdown.endings
        if each not in rest
    ]
    if rest:
        first = "" if rest[0].share_at_first is None else percent(sum(each.share_at_first or 0 for each in rest))
        rows.append([plural(len(rest), "other"), "", percent(sum(each.share for each in rest)), first, ""])
    head = ["Episodes end by", "", "now", "at first", "return"]
    kept = [column for column in range(len(head)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in (head, *rows)]


def parts_text(breakdown: Breakdown) -> str:
    """Lines that the table of endings has are not given again."""
    told = {each.lines for each in breakdown.endings}
    traced = [each for each in breakdown.parts if each.name != NOT_TRACED]
    shown = traced if len(traced) <= MOST_PARTS else traced[: MOST_PARTS - 1]
    texts = [
        f"{signed(each.per_episode)} {'from ' * _is_by_value(each)}{part_name(each)}"
        + (f" ({places_of(each.lines)})" if each.lines and each.lines not in told else "")
        for each in shown
    ]
    if rest := traced[len(shown) :]:
        texts.append(f"{signed(sum(each.per_episode for each in rest))} from {len(rest)} smaller parts")
    texts += [f"{signed(each.per_episode)} {NOT_TRACED}" for each in breakdown.parts if each.name == NOT_TRACED]
    return ", ".join(texts) or "0"


def ending_name(ending: Ending) -> str:
    return f"{signed(ending.reward)} {ending.name}" if ending.reward and ending.lines else ending.name


def part_name(part: Part) -> str:
    return part.name + AT_END * (_is_by_value(part) and part.ends_episode)


def places_of(lines: Lines) -> str:
    places = list(dict.fromkeys(f"{PurePosixPath(each.location.path).name}:{each.location.line}" for each in lines))
    return some_of(places, MOST_PLACES)


def _is_by_value(part: Part) -> bool:
    return not part.lines and part.name.startswith(("+", "-"))


def _is_untraced(ending: Ending, has_lines: bool) -> bool:
    return ending.label in (OTHER_REWARD, OTHER_PENALTY) or (has_lines and ending.reward is not None)
