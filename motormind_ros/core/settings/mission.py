"""Settings for the supervisor and the roles that it runs."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.validation import Section


class MissionSettings(Section):
    """`mission.`: the supervisor's budgets, retries and ablations."""

    time_limit_s: float | None = Field(
        default=None,
        gt=0,
        le=86400,
        description="Give up after this long. Unset: 900 s, or more for a long plan, a slow arm "
        "or a slow model.",
    )
    planner: bool = Field(
        default=True, description="For ablations: without it, the task is one free `move`."
    )
    verifier: bool = Field(
        default=True, description="For ablations: without it, the executor's claims go unchecked."
    )
    retries: int = Field(
        default=1, ge=0, le=10, description="Retries of a subgoal, before a replan."
    )
    resumes: int = Field(
        default=8,
        ge=0,
        le=100,
        description="Times that a subgoal resumes after a task stop, at no cost in retries.",
    )
    blocked_pause_s: float = Field(
        default=2.0,
        ge=0,
        le=600,
        description="The pause before trying a path that something has entered.",
    )
    replans: int = Field(
        default=5, ge=0, le=50, description="The most replans in a row without progress."
    )
    loop_repeats: int = Field(
        default=3, ge=2, le=50, description="Give up when this many plans have failed alike."
    )
    max_tokens: int = Field(default=1_000_000, ge=1, description="Give up after this many tokens.")
    max_cost_usd: float = Field(
        default=5.0,
        gt=0,
        description="Give up at this cost. Only known prices count.",
    )
    park: bool = Field(default=True, description="On giving up, set down any load and go home.")
    park_s: float | None = Field(
        default=None,
        gt=0,
        le=3600,
        description="The timeout for parking. Unset: 180 s, or more for a slow arm or model.",
    )
    remembered: int = Field(
        default=5, ge=0, le=20, description="How many earlier missions the planner is told of."
    )
    help_wait_s: float = Field(
        default=0.0,
        ge=0,
        le=86400,
        description="Before giving up, wait this long for `motormind resume`. With 0, do not ask.",
    )
    max_subgoals: int = Field(
        default=24, ge=1, le=100, description="The most subgoals in one plan."
    )
    max_stages: int = Field(
        default=50, ge=1, le=1000, description="The most stages in a task planned stage by stage."
    )
    max_instruction_chars: int = Field(
        default=2000,
        ge=1,
        le=100_000,
        description="The longest instruction, task note or criterion.",
    )


class ExecutorSettings(Section):
    """`executor.`: what its model sees and may propose."""

    anchors: bool = Field(default=True, description="Offer `move_to` a measured anchor.")
    commitment: Literal["adaptive", "fixed"] = Field(
        default="adaptive", description="Whether a batch ends early before an uncertain contact."
    )
    follow_through: bool = Field(
        default=True, description="Hover, lift and withdraw without asking the model."
    )
    ask_ahead: bool = Field(
        default=True, description="Ask for the next proposal while the arm still moves."
    )
    views: Literal["two", "all"] = Field(
        default="two", description="The model sees the watched and wrist cameras, or every one."
    )
    magnitudes: Literal["model", "fixed"] = Field(
        default="model", description="For ablations: who sizes a `translate`, `rotate` or `push`."
    )
    fixed_step_m: float = Field(
        default=0.02, gt=0, le=0.1, description="The length of a move, if magnitudes are fixed."
    )
    fixed_turn_deg: float = Field(
        default=15.0, gt=0, le=90, description="The angle of a turn, if magnitudes are fixed."
    )
    max_cycles: int = Field(
        default=10, ge=1, le=100, description="The most proposals in one attempt."
    )
    max_actions: int = Field(
        default=6, ge=1, le=12, description="The most actions in one proposal."
    )
    history: int = Field(default=3, ge=0, le=20, description="Recent cycles that the model sees.")
    rise_after_miss_m: float = Field(
        default=0.1, gt=0, le=0.3, description="The forced rise after the jaws close on nothing."
    )
