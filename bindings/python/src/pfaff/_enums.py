"""The enumerations of pfaff.h, without their prefixes."""

from enum import IntEnum

PARKING_SEGMENTS = 5


class Status(IntEnum):
    """What a call of the library came to. Failures are negative."""

    STOPPED = 1
    OK = 0
    ARGUMENT = -1
    ORDER = -2
    MEMORY = -3
    LIMIT = -4
    FILE = -5
    MODEL = -6
    ASSEMBLY = -7
    SINGULAR = -8
    NONFINITE = -9
    STEP = -10
    CALLBACK = -11
    CANCELLED = -12
    EVENTS = -13
    CONTACT = -14
    SEARCH = -15


class Quantity(IntEnum):
    TIME = 0
    POSITIONS = 1
    VELOCITIES = 2
    ACCELERATIONS = 3
    STATES = 4
    PARAMETERS = 5
    INPUTS = 6
    MULTIPLIERS = 7
    RESIDUALS = 8
    VELOCITY_RESIDUALS = 9
    REACTIONS = 10
    OUTPUTS = 11
    ENERGY = 12
    COLUMNS = 13
    GRIPS = 14
    MODES = 15
    IMPULSES = 16


class ConstraintKind(IntEnum):
    NONE = 0
    HOLONOMIC = 1
    PFAFFIAN = 2
    CHETAEV = 3
    MOTOR = 4


class Method(IntEnum):
    AUTO = 0
    RK8 = 1
    RK4 = 2
    MOREAU = 3
    RADAU = 4
    RATTLE = 5
    TAYLOR = 6


class Stabilization(IntEnum):
    AUTO = 0
    NONE = 1
    BAUMGARTE = 2
    PROJECT = 3
    BOTH = 4


class Engine(IntEnum):
    NATIVE = 0
    REFERENCE = 1


class Setting(IntEnum):
    TOLERANCE = 0
    METHOD = 1
    STEP = 2
    PASSES = 3
    STABILIZATION = 4
    ALPHA = 5
    BETA = 6
    ENGINE = 7
    LEDGER = 8
    SUMMARY = 9


class EventKind(IntEnum):
    NONE = 0
    CROSS = 1
    IMPACT = 2
    RELEASE = 3
    SLIP = 4
    STICK = 5
    WOULD_RELEASE = 6
    WOULD_SLIP = 7
    JAM = 8
    AMBIGUOUS = 9
    SOFTENED = 10


class Statistic(IntEnum):
    STEPS = 0
    REJECTED = 1
    EVALUATIONS = 2
    PIVOTED = 3
    RESIDUAL = 4
    POSITIONS_MOVED = 5
    VELOCITIES_MOVED = 6
    RANK = 7
    HOLDING = 8
    EVENTS = 9
    UNSETTLED = 10
    IMPLICIT_STEPS = 11
    JACOBIANS = 12
    STIFF_SINCE = 13
    PASSAGES = 14
    SINGULAR = 15
    TAYLOR_STEPS = 16


class Recorded(IntEnum):
    ROWS = 0
    LEDGER = 1
    SENSITIVITIES = 2
    EVENTS = 3
    IMPULSES = 4
    EVENT_SENSITIVITIES = 5
    STATISTICS = 6
    EVENT_COUNTS = 7
    REDUNDANCY = 8


class Steadiness(IntEnum):
    UNSTEADY = 0
    AT_REST = 1
    STEADY = 2
    TURNING = 3
    FROZEN = 4


class Stability(IntEnum):
    UNDECIDED = 0
    UNSTABLE = 1
    NEUTRAL = 2
    UNDAMPED = 3
    DAMPED = 4


class ModalArray(IntEnum):
    EIGENVALUES = 0
    FREQUENCIES = 1
    DAMPING_RATIOS = 2
    SHAPES = 3
    A = 4
    B = 5
    C = 6
    D = 7
    OPERATING_POINT = 8


class Tally(IntEnum):
    MEMBERS = 0
    VARIED = 1
    COLUMNS = 2
    THREADS = 3
    LANES = 4
    IN_LANES = 5


class Finding(IntEnum):
    VALUES = 0
    ERRORS = 1
    CORRELATIONS = 2
    RESIDUALS = 3
    RESULTS = 4
    TIMES = 5
    RUNS = 6


class Trait(IntEnum):
    HOLDING = 0
    RANK = 1
    POSITIONS_MOVED = 2
    VELOCITIES_MOVED = 3
    HAS_TIME = 4
    DIMENSION = 5
    REACH = 6
    INTEGRABLE = 7
    CONTROLLABLE = 8
    GENERIC_START = 9
    AXES = 10
    FIELDS = 11
    SHAPES = 12
    CONNECTION = 13


class GeometryList(IntEnum):
    AXES = 0
    FIELDS = 1
    SHAPES = 2


class ConnectionKind(IntEnum):
    CONSTRAINTS = 0
    MOMENTUM = 1
    DRAG = 2


class Gears(IntEnum):
    BOTH = 0
    FORWARD = 1


class Notation(IntEnum):
    PLAIN = 0
    LATEX = 1


class Caption(IntEnum):
    TITLE = 0
    TEXT = 1
    WARNING = 2
    MODEL = 3
