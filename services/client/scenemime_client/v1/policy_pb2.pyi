from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListPoliciesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListPoliciesResponse(_message.Message):
    __slots__ = ("policies",)
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    policies: _containers.RepeatedCompositeFieldContainer[PolicySummary]
    def __init__(self, policies: _Optional[_Iterable[_Union[PolicySummary, _Mapping]]] = ...) -> None: ...

class PolicySummary(_message.Message):
    __slots__ = ("name", "takes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TAKES_FIELD_NUMBER: _ClassVar[int]
    name: str
    takes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., takes: _Optional[_Iterable[str]] = ...) -> None: ...

class DescribePolicyRequest(_message.Message):
    __slots__ = ("policy",)
    POLICY_FIELD_NUMBER: _ClassVar[int]
    policy: str
    def __init__(self, policy: _Optional[str] = ...) -> None: ...

class PolicyDescription(_message.Message):
    __slots__ = ("name", "revision", "rate", "joints", "observation_size", "action_size", "takes", "skill")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_SIZE_FIELD_NUMBER: _ClassVar[int]
    ACTION_SIZE_FIELD_NUMBER: _ClassVar[int]
    TAKES_FIELD_NUMBER: _ClassVar[int]
    SKILL_FIELD_NUMBER: _ClassVar[int]
    name: str
    revision: str
    rate: int
    joints: _containers.RepeatedScalarFieldContainer[str]
    observation_size: int
    action_size: int
    takes: _containers.RepeatedCompositeFieldContainer[TakeSummary]
    skill: str
    def __init__(self, name: _Optional[str] = ..., revision: _Optional[str] = ..., rate: _Optional[int] = ..., joints: _Optional[_Iterable[str]] = ..., observation_size: _Optional[int] = ..., action_size: _Optional[int] = ..., takes: _Optional[_Iterable[_Union[TakeSummary, _Mapping]]] = ..., skill: _Optional[str] = ...) -> None: ...

class TakeSummary(_message.Message):
    __slots__ = ("name", "frames")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    name: str
    frames: int
    def __init__(self, name: _Optional[str] = ..., frames: _Optional[int] = ...) -> None: ...

class DescribeTakeRequest(_message.Message):
    __slots__ = ("policy", "take", "with_simulation", "goal")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    TAKE_FIELD_NUMBER: _ClassVar[int]
    WITH_SIMULATION_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    policy: str
    take: str
    with_simulation: bool
    goal: Goal
    def __init__(self, policy: _Optional[str] = ..., take: _Optional[str] = ..., with_simulation: bool = ..., goal: _Optional[_Union[Goal, _Mapping]] = ...) -> None: ...

class Goal(_message.Message):
    __slots__ = ("points", "facing", "speed", "seed", "pose", "joints", "start", "heading")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    FACING_FIELD_NUMBER: _ClassVar[int]
    SPEED_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    POSE_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    HEADING_FIELD_NUMBER: _ClassVar[int]
    points: _containers.RepeatedCompositeFieldContainer[Point]
    facing: float
    speed: float
    seed: int
    pose: Pose
    joints: _containers.RepeatedScalarFieldContainer[str]
    start: Point
    heading: float
    def __init__(self, points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., facing: _Optional[float] = ..., speed: _Optional[float] = ..., seed: _Optional[int] = ..., pose: _Optional[_Union[Pose, _Mapping]] = ..., joints: _Optional[_Iterable[str]] = ..., start: _Optional[_Union[Point, _Mapping]] = ..., heading: _Optional[float] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class Aim(_message.Message):
    __slots__ = ("bodies", "position", "tolerance")
    BODIES_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    bodies: _containers.RepeatedScalarFieldContainer[str]
    position: _containers.RepeatedScalarFieldContainer[float]
    tolerance: float
    def __init__(self, bodies: _Optional[_Iterable[str]] = ..., position: _Optional[_Iterable[float]] = ..., tolerance: _Optional[float] = ...) -> None: ...

class TakeDescription(_message.Message):
    __slots__ = ("policy", "take", "revision", "frames", "rate", "joints", "max_distance", "simulation", "goal", "aim", "needs_position")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    TAKE_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    RATE_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    SIMULATION_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    AIM_FIELD_NUMBER: _ClassVar[int]
    NEEDS_POSITION_FIELD_NUMBER: _ClassVar[int]
    policy: str
    take: str
    revision: str
    frames: int
    rate: int
    joints: _containers.RepeatedCompositeFieldContainer[Joint]
    max_distance: float
    simulation: Simulation
    goal: Goal
    aim: Aim
    needs_position: bool
    def __init__(self, policy: _Optional[str] = ..., take: _Optional[str] = ..., revision: _Optional[str] = ..., frames: _Optional[int] = ..., rate: _Optional[int] = ..., joints: _Optional[_Iterable[_Union[Joint, _Mapping]]] = ..., max_distance: _Optional[float] = ..., simulation: _Optional[_Union[Simulation, _Mapping]] = ..., goal: _Optional[_Union[Goal, _Mapping]] = ..., aim: _Optional[_Union[Aim, _Mapping]] = ..., needs_position: bool = ...) -> None: ...

class Joint(_message.Message):
    __slots__ = ("name", "stiffness", "damping", "max_torque", "max_speed", "hinge")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STIFFNESS_FIELD_NUMBER: _ClassVar[int]
    DAMPING_FIELD_NUMBER: _ClassVar[int]
    MAX_TORQUE_FIELD_NUMBER: _ClassVar[int]
    MAX_SPEED_FIELD_NUMBER: _ClassVar[int]
    HINGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    stiffness: float
    damping: float
    max_torque: float
    max_speed: float
    hinge: bool
    def __init__(self, name: _Optional[str] = ..., stiffness: _Optional[float] = ..., damping: _Optional[float] = ..., max_torque: _Optional[float] = ..., max_speed: _Optional[float] = ..., hinge: bool = ...) -> None: ...

class Simulation(_message.Message):
    __slots__ = ("mjcf", "substeps", "start", "motion")
    MJCF_FIELD_NUMBER: _ClassVar[int]
    SUBSTEPS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    mjcf: str
    substeps: int
    start: State
    motion: Motion
    def __init__(self, mjcf: _Optional[str] = ..., substeps: _Optional[int] = ..., start: _Optional[_Union[State, _Mapping]] = ..., motion: _Optional[_Union[Motion, _Mapping]] = ...) -> None: ...

class Motion(_message.Message):
    __slots__ = ("frames",)
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    frames: _containers.RepeatedCompositeFieldContainer[Pose]
    def __init__(self, frames: _Optional[_Iterable[_Union[Pose, _Mapping]]] = ...) -> None: ...

class Pose(_message.Message):
    __slots__ = ("qpos",)
    QPOS_FIELD_NUMBER: _ClassVar[int]
    qpos: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, qpos: _Optional[_Iterable[float]] = ...) -> None: ...

class ControlRequest(_message.Message):
    __slots__ = ("start", "state")
    START_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    start: Start
    state: State
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., state: _Optional[_Union[State, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("policy", "take", "take_revision", "joints", "motion", "goal")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    TAKE_FIELD_NUMBER: _ClassVar[int]
    TAKE_REVISION_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    policy: str
    take: str
    take_revision: str
    joints: _containers.RepeatedScalarFieldContainer[str]
    motion: Motion
    goal: Goal
    def __init__(self, policy: _Optional[str] = ..., take: _Optional[str] = ..., take_revision: _Optional[str] = ..., joints: _Optional[_Iterable[str]] = ..., motion: _Optional[_Union[Motion, _Mapping]] = ..., goal: _Optional[_Union[Goal, _Mapping]] = ...) -> None: ...

class State(_message.Message):
    __slots__ = ("sequence", "frame", "qpos", "qvel")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    QPOS_FIELD_NUMBER: _ClassVar[int]
    QVEL_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    frame: int
    qpos: _containers.RepeatedScalarFieldContainer[float]
    qvel: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, sequence: _Optional[int] = ..., frame: _Optional[int] = ..., qpos: _Optional[_Iterable[float]] = ..., qvel: _Optional[_Iterable[float]] = ...) -> None: ...

class ControlResponse(_message.Message):
    __slots__ = ("started", "targets", "refusal")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    started: Started
    targets: Targets
    refusal: Refusal
    def __init__(self, started: _Optional[_Union[Started, _Mapping]] = ..., targets: _Optional[_Union[Targets, _Mapping]] = ..., refusal: _Optional[_Union[Refusal, _Mapping]] = ...) -> None: ...

class Started(_message.Message):
    __slots__ = ("policy", "revision", "frames")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    FRAMES_FIELD_NUMBER: _ClassVar[int]
    policy: str
    revision: str
    frames: int
    def __init__(self, policy: _Optional[str] = ..., revision: _Optional[str] = ..., frames: _Optional[int] = ...) -> None: ...

class Targets(_message.Message):
    __slots__ = ("sequence", "rotations", "action", "progress", "distance", "off_reference", "server_seconds", "batch_size")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    ROTATIONS_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    OFF_REFERENCE_FIELD_NUMBER: _ClassVar[int]
    SERVER_SECONDS_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    rotations: _containers.RepeatedScalarFieldContainer[float]
    action: _containers.RepeatedScalarFieldContainer[float]
    progress: float
    distance: float
    off_reference: bool
    server_seconds: float
    batch_size: int
    def __init__(self, sequence: _Optional[int] = ..., rotations: _Optional[_Iterable[float]] = ..., action: _Optional[_Iterable[float]] = ..., progress: _Optional[float] = ..., distance: _Optional[float] = ..., off_reference: bool = ..., server_seconds: _Optional[float] = ..., batch_size: _Optional[int] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("sequence", "reason", "message")
    class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        REASON_UNSPECIFIED: _ClassVar[Refusal.Reason]
        STALE_SEQUENCE: _ClassVar[Refusal.Reason]
        WRONG_LENGTH: _ClassVar[Refusal.Reason]
        NOT_FINITE: _ClassVar[Refusal.Reason]
        NOT_A_ROTATION: _ClassVar[Refusal.Reason]
        OUT_OF_RANGE: _ClassVar[Refusal.Reason]
        POLICY_FAULT: _ClassVar[Refusal.Reason]
    REASON_UNSPECIFIED: Refusal.Reason
    STALE_SEQUENCE: Refusal.Reason
    WRONG_LENGTH: Refusal.Reason
    NOT_FINITE: Refusal.Reason
    NOT_A_ROTATION: Refusal.Reason
    OUT_OF_RANGE: Refusal.Reason
    POLICY_FAULT: Refusal.Reason
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    reason: Refusal.Reason
    message: str
    def __init__(self, sequence: _Optional[int] = ..., reason: _Optional[_Union[Refusal.Reason, str]] = ..., message: _Optional[str] = ...) -> None: ...

class ActRequest(_message.Message):
    __slots__ = ("policy", "observation")
    POLICY_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    policy: str
    observation: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, policy: _Optional[str] = ..., observation: _Optional[_Iterable[float]] = ...) -> None: ...

class ActResponse(_message.Message):
    __slots__ = ("action", "revision")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    action: _containers.RepeatedScalarFieldContainer[float]
    revision: str
    def __init__(self, action: _Optional[_Iterable[float]] = ..., revision: _Optional[str] = ...) -> None: ...
