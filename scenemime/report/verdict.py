"""A take's `quality.json`, as a verdict with advice and as stretches of the timeline."""

from collections.abc import Mapping
from typing import Any

from scenemime.report.performance import Span, Verdict

ADVICE = {
    "offset in time": "Film the take again, and have the person take a few steps once both phones are recording.",
    "match the scan": "Scan the walls and furniture behind the person, in the same light as the take.",
    "misses its keypoints": "Film the take again from 2.5 to 3.5 m, in good light and in close-fitting clothes.",
    "does not see the person": "Film the take again, and keep the whole body in each picture throughout.",
    "disagrees with it": "Film the take again with nobody else in view, and move the phones slowly.",
    "no phone sees the": "Film the take again from places where one phone sees each arm and leg.",
    "inside the scene": "Scan the room again, with the furniture where it stood in the take.",
}
"""What to do, by a phrase of the warning that calls for it."""
GENERAL_ADVICE = "Film the take again with two phones, 60 to 120 degrees apart, that both see the whole body."


def verdict_of(quality: Mapping[str, Any]) -> Verdict:
    """Each warning gets its advice, and each advice is given once."""
    advice = [
        next((text for phrase, text in ADVICE.items() if phrase in warning), GENERAL_ADVICE)
        for warning in quality["warnings"]
    ]
    advice += [GENERAL_ADVICE] * bool(quality.get("uncertain"))
    return Verdict(quality["verdict"], quality["warnings"], quality.get("notes", ()), list(dict.fromkeys(advice)))


def spans_of(quality: Mapping[str, Any]) -> list[Span]:
    """Where the motion is uncertain, and where a phone does not see the person."""
    unseen = [(f"Unseen by phone {name}", phone["unseen_s"]) for name, phone in quality["phones"].items()]
    kinds = [("Uncertain", quality.get("uncertain", [])), *unseen]
    return [Span(label, start, end) for label, ranges in kinds for start, end in ranges]
