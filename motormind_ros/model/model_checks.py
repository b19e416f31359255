"""Doctor's checks of what a model can do, once its server takes the requests."""

import statistics
from itertools import cycle, islice
from typing import Any, get_args

from motormind_ros.core.asking import R, Rejected
from motormind_ros.core.errors import Code
from motormind_ros.core.findings import Finding
from motormind_ros.core.observations import View
from motormind_ros.core.settings.model import Boxes, CapField
from motormind_ros.model import probe_images
from motormind_ros.model.extraction import Flaw
from motormind_ros.model.faults import Fault
from motormind_ros.model.image_size import BoxConvention
from motormind_ros.model.prober import Prober, Remedied, Trial

GOOD_OVERLAP = 0.5  # with each target; they lie off the diagonal, so swapped axes miss them
SLOW_S = 5.0  # for one picture; a slower model still works, so this only warns
SMALL_CAP = 16  # tokens: few enough to cut the reply, if the server obeys the cap
# A model that ignores the wording of one may still follow these, which model families are taught.
_COMMON_BOXES: tuple[Boxes, ...] = ("xyxy_1000", "yxyx_1000", "xyxy_pixels")


class ModelChecks:
    """A check raises `Fault` if the server fails, as opposed to the model."""

    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._trials: list[Trial] = []  # those that the server answered

    async def sight(self) -> Finding:
        """Whether the answer follows the picture."""
        # The same words twice also expose a cache that is keyed on the text alone.
        seen = []
        for view in probe_images.disc("red"), probe_images.disc("blue"):
            reply = await self._ask(probe_images.OneColour, view, probe_images.DISC_QUESTION)
            seen.append(reply.colour if reply else "nothing usable")
        if seen == ["red", "blue"]:
            return Finding("sight", "ok", "it named a red disc and then a blue one")
        fix = "use a vision model, and check that its server loaded the vision part"
        if seen == ["red", "red"]:
            fix += " and has no cache that ignores pictures"
        detail = f"shown a red disc and then a blue one, it said {seen[0]} and then {seen[1]}"
        return Finding("sight", "failed", detail, fix)

    async def pictures(self, most: int) -> Finding:
        """Whether it reads as many pictures at once as a role sends."""
        refusal = ""
        for count in range(most, 0, -1):
            shown = list(islice(cycle(probe_images.SEQUENCE), count))
            discs = map(probe_images.disc, shown)
            try:
                reply = await self._ask(probe_images.Colours, *discs, probe_images.DISCS_QUESTION)
                break
            except Fault as error:
                if error.code not in (Code.MODEL_REQUEST, Code.MODEL_SERVER) or count == 1:
                    raise
                refusal = refusal or error.message
        fix = "raise the server's context size and its limit on pictures in one request"
        if refusal:
            detail = f"it takes {count} at once, and roles send up to {most}: {refusal}"
            return Finding("pictures", "failed", detail, fix)
        if reply and reply.colours == shown:
            return Finding("pictures", "ok", f"it read {count} at once, in order")
        said = ", ".join(reply.colours[: 2 * count]) if reply else "nothing usable"
        detail = f"shown {', '.join(shown)} at once, it said {said or 'none'}"
        return Finding("pictures", "failed", detail, f"{fix}, or use a stronger model")

    async def frames(self, count: int) -> Finding:
        """Whether a request has room for so many pictures, remembered frames included."""
        # A server that makes room in silence drops the first picture, and only that is orange.
        rest = islice(cycle(probe_images.SEQUENCE), count - 1)
        discs = [probe_images.disc("orange"), *map(probe_images.disc, rest)]
        detail = f"a request with remembered frames can have {count} pictures"
        fix = "raise the server's limits, or lower memory.max_frames (memory.max_stride_frames)"
        try:
            reply = await self._ask(probe_images.Colours, *discs, probe_images.DISCS_QUESTION)
        except Fault as error:
            if error.code not in (Code.MODEL_REQUEST, Code.MODEL_SERVER):
                raise
            return Finding("frames", "warning", f"{detail}: {error.message}", fix)
        if not reply or reply.colours[:1] != ["orange"]:
            detail += ", and the model missed the first, which a full context drops"
            return Finding("frames", "warning", detail, fix)
        return Finding("frames", "ok", f"the server took {count} pictures at once")

    async def boxes(self) -> Finding:
        """Whether it boxes a target in the configured convention, or else in another."""
        configured = self._prober.endpoint().boxes
        written = await self._locate(configured)
        score = self._overlap(written, configured)
        if score >= GOOD_OVERLAP:
            return Finding(
                "boxes", "ok", f"{configured} overlaps each target by {score:.0%} or more"
            )
        detail = f"{configured} overlaps a target by {score:.0%}, and {GOOD_OVERLAP:.0%} is needed"
        likely = [b for b in get_args(Boxes) if self._overlap(written, b) >= GOOD_OVERLAP]
        for other in likely or [boxes for boxes in _COMMON_BOXES if boxes != configured]:
            if (score := self._overlap(await self._locate(other), other)) >= GOOD_OVERLAP:
                self._prober.changes["boxes"] = other
                detail += f"; {other} reaches {score:.0%}"
                return Remedied("boxes", "failed", detail, f"set model.boxes to {other}")
        fix = "use a model that is trained to locate objects, or lower model.image_max_px"
        return Finding("boxes", "failed", f"{detail}; no other convention fits", fix)

    async def reading(self) -> Finding:
        """Whether it answers a closed question about a sentence."""
        said = [
            await self._ask(probe_images.IsRed, f"The disc is {each}.") for each in ("red", "blue")
        ]
        if [reply and reply.red for reply in said] == [True, False]:
            return Finding("reading", "ok", "it answered a question on each of two sentences")
        detail = "it could not tell from a sentence whether a disc is red"
        return Finding("reading", "failed", detail, "use another model")

    async def schema(self) -> Finding:
        """How many of the replies so far, and one more, fitted their schema."""
        await self._ask(probe_images.Shapes, probe_images.SHAPES_QUESTION)
        answered = self._trials
        broken = [trial.problem for trial in answered if trial.bad]
        detail = f"{len(answered) - len(broken)} of {len(answered)} replies kept their schema"
        if not broken:
            return Finding("schema", "ok", detail)
        return Finding(
            "schema",
            "failed" if 2 * len(broken) >= len(answered) else "warning",
            f"{detail}; one did not ({broken[0]})",
            "check model.json_mode, model.thinking_switch and model.max_tokens",
        )

    async def speed(self) -> Finding:
        """The latency of the replies so far."""
        answered = self._trials
        # Only each picture's first showing counts: a server caches it, and no frame comes twice.
        firsts = {call.images: call for call in reversed(answered) if len(call.images) == 1}
        single = list(firsts.values())
        one_s = statistics.median(call.latency_s for call in single or answered)
        most = max(answered, key=lambda call: len(call.images))
        detail = f"{one_s:.2f} s for a short question{' on one picture' if single else ''}"
        if len(most.images) > 1:
            detail += f", {most.latency_s:.2f} s on {len(most.images)}"
        if one_s <= SLOW_S and most.latency_s <= self._prober.endpoint().timeout_s / 2:
            return Finding("speed", "ok", detail)
        fix = "missions will be slow and the monitor late: turn thinking off, or use a faster model"
        return Finding("speed", "warning", detail, fix)

    async def cap(self) -> Finding:
        """Whether the server obeys the token cap in the configured field, or in the other."""
        field = self._prober.endpoint().cap_field
        kept = await self._keeps_cap(field)
        if kept is None:
            return Finding("token cap", "warning", "the reply was too short to test the cap")
        if kept:
            return Finding("token cap", "ok", f"{field} cut a reply at {SMALL_CAP} tokens")
        other = next(each for each in get_args(CapField) if each != field)
        detail = f"the server ignores {field}"
        fix = "only model.timeout_s ends a reply that runs on"
        if await self._keeps_cap(other):
            self._prober.changes["cap_field"] = other
            return Remedied("token cap", "warning", detail, f"set model.cap_field to {other}")
        return Finding("token cap", "warning", detail, fix)

    async def _keeps_cap(self, field: CapField) -> bool | None:
        question = "Write the numbers from one to forty in words, separated by commas."
        try:
            await self._ask(probe_images.Counting, question, max_tokens=SMALL_CAP, cap_field=field)
        except Fault as error:
            if error.code != Code.MODEL_REQUEST:
                raise
            return None  # some servers refuse a cap that leaves no room for an answer
        trial = self._trials[-1]
        written = trial.completion
        # A cap can be overrun by a few tokens, and no token holds ten letters on average.
        if (written.output_tokens or 0) > 2 * SMALL_CAP or len(written.text) > 10 * SMALL_CAP:
            return False
        return trial.flaw is Flaw.TRUNCATED or None

    async def _locate(self, boxes: Boxes) -> list[tuple[list[float], View]]:
        convention = BoxConvention(self._prober.endpoint(boxes=boxes))
        written = []
        for view in map(probe_images.target, probe_images.TARGETS):
            question = f"Give the box of the red rectangle. {convention.describe(view)}"
            reply = await self._ask(probe_images.Box, view, question)
            written.append((reply.box if reply else [], view))
        return written

    def _overlap(self, written: list[tuple[list[float], View]], boxes: Boxes) -> float:
        convention = BoxConvention(self._prober.endpoint(boxes=boxes))
        try:
            read = [convention.to_unit(box, view) for box, view in written]
        except Rejected:
            return 0.0
        return min(map(probe_images.overlap, read, probe_images.TARGETS))

    async def _ask(self, reply: type[R], *parts: str | View, **changes: Any) -> R | None:
        """The first reply, or None if it is unusable. A correction would hide what is measured."""
        trial = await self._prober.send(self._prober.question(reply, *parts), **changes)
        if trial.fault:
            raise trial.fault
        self._trials.append(trial)
        return trial.reply if isinstance(trial.reply, reply) else None
