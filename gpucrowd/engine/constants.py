"""The numbers that both back ends' kernels share. CUDA gets each as a `constexpr` of its name."""

from numpy import float32 as f32

from gpucrowd.navigation.records import CLEARANCE

FAR = f32(1e9)  # m or s: none, or never
TINY = f32(1e-9)  # keeps a division finite where a parameter of 0 switches a term off

# Slots.
PADDING = 16  # spare slots, so that a vector can be loaded from the last one

# Walking.
CROWD_RADIUS = f32(1.25)  # people sense how crowded it is this far round them
AT_EXIT = f32(1.5 * CLEARANCE)  # one leaves on coming this near
RUN_OUT = 0.9  # whoever has left walks on this far, in the way of those behind but not counted
CONVERGING = f32(0.1)  # m; people begin to close up at this convergence, and do fully at twice it

# Meeting those who go elsewhere. Angles are given by the cosine between two headings.
CROSSING, FULLY_CROSSING = f32(0.85), f32(-0.3)
HEAD_ON = f32(-0.5)
OFF_COURSE = f32(0.75)  # likewise, between two values of Body.course
GAP_REACH = f32(6)  # m from a jamb, within which those who make for one gap are one stream...
WIDEST_GAP = f32(3.2)  # ...if it is no wider than this, m
CROSSER_HEADWAY = f32(0.7)  # the share by which the headway to a crosser counts as longer
PASS_BEHIND = f32(0.5)  # m: the bias toward passing behind a crosser
LANE_SHARE = f32(0.8)  # so much of an oncomer is not felt as crowding, and of the spreading is lost
TURNED, TURNED_IMPATIENT = f32(0.15), f32(0.2)  # shares of `squeeze`: always, and more if impatient
STANDSTILL, STRAIN_TIME = f32(0.05), f32(10)  # m/s, and the s in which strain builds below it
COURSE_WIDTH, STREAM_WIDTH = f32(0.5), f32(1.7)  # m to each side, when looking ahead
WIDEST_VEER = f32(0.54)  # a sine
OWN_WEIGHT = f32(0.3)  # what one counts for in one's own stream, beside 1 for someone just ahead
ROOM_TO_VEER = f32(0.8)  # m of Regions.breadth

# Standing.
CLEAR_PATH = f32(0.9)  # m to each side of a walker's line, which those who stand step out of
AT_HOME, HOME_DRIFT = f32(0.3), f32(0.5)  # m from their place that they accept; more among walkers
HOMING_SPEED = f32(0.4)  # m/s
HOMING_BOOST = f32(7)  # among walkers, they strive back up to this many times harder besides

# Groups.
CENTRE_MARGIN = f32(0.05)  # a later member is the centre only if this much nearer to the centroid
RING_MEMBERS = f32(3)  # so many members fit round the centre at the comfort distance of a pair
FILE_LENGTH = f32(0.6)  # m by which each further member lengthens a group on the move
REJOINED = f32(1.5)  # m of lead over the last member, at which a wait ends
WAITING_BREADTH = f32(1.5)  # m of Regions.breadth; nobody waits in a narrower place...
WAITING_CLEARANCE = f32(0.7)  # ...or stops nearer than this to a wall or their way, m...
WAITING_DENSITY, CROWDED_OUT = f32(2), f32(3.5)  # ...or in a thicker crowd; the second ends a wait

# What is measured.
DENSITY_UPDATES = 2  # density is measured at every second update
DENSITY_TIME = 2.0  # density is smoothed over this time
JOINT = f32(1e-3)  # m at each end of a wall, so that no probe sees anybody through a corner
GRADES = 6  # Fruin's levels of service, A to F
STREAMS, EXACT_RANKS = 2, 256  # see Crossings
LEAST_QUEUE = 3  # people who wait at once; fewer make no standing queue
PEAK_UPDATES = 60  # a gap's peak flow is that of so many updates, which last about 30 s
WAITING_SPEED = 0.3  # slower than this, and than half one's free speed, is waiting
CONGESTED_DENSITY = 4.0  # people/m²
PROGRESS = f32(0.5)  # m further on than ever before, less in a slow zone: the run has not stalled
SLOTS, LEFT, STALLED, PROGRESSED, CHANGED, SHELTERED = range(6)  # the entries of Progress.status

# Steering.
NO_WAY, UNDECIDED = -1, -2  # in place of a way: none leads out; none has been looked for
WIDEST_SWING = f32(0.85)  # the sine of the greatest turn that people make to clear a corner
CORNER_TURN, CORNER_TURN_REACH = (
    f32(0.25),
    f32(1.4),
)  # they turn this much more beside it, within these berths
SLACK_SHARE = f32(0.15)  # a heading holds for this share of the distance to the nearest corner
# It holds for at least this many metres, or seconds at the free speed, or this share if less.
LEAST_SLACK, LEAST_SLACK_TIME, MOST_SLACK_SHARE = f32(0.15), f32(0.12), f32(0.5)
BROAD_WAY = f32(1.6)  # m; people cross a wider way at a slant, toward what comes after it
OBSTRUCTED = f32(0.8)  # they do so too where a wall behind it leaves less than this share clear
ZONE_SLACK = f32(0.05)  # m; in and round a zone, the pace is looked up this often
OVERSTEP = f32(0.15)  # m; whoever is pushed less far out of their region keeps to their way
ZONE_OVERSTEP = f32(0.5)  # m; the same over a zone's border, where no wall is in between
ADRIFT = f32(0.7)  # the cosine between velocity and heading below which someone is carried off
ASTRAY = f32(2)  # m; whoever finds their path this much longer was pushed across another way

# What a way costs besides its walk and its queue, in seconds. Any route without these is cheaper.
SHUT_DOOR = f32(3e3)  # it will open again
SHUT_EXIT = f32(1e4)  # plus the wait, up to as much again
TOO_NARROW = f32(2e4)  # plus as much again for each 0.1 m that the body is too wide

# Queues.
HELD_UP = f32(0.5)  # of the free speed; whoever advances more slowly is held up
QUEUE_HEAD = f32(1.5)  # m from a way; whoever is nearer is at the head of its queue
ONCOMING = f32(10)  # m from a way; whoever is nearer hinders those who would pass it the other way
ONCOMING_WEIGHT = f32(2)  # each of them costs as much as this many in the queue
SINGLE_FILE = f32(0.8)  # m; in a narrower way, oncomers can hardly pass...
SINGLE_FILE_WEIGHT = f32(12)  # ...so there each costs as much as this many
AT_A_STANDSTILL = f32(0.98)  # the impatience of someone who has not got on for about 5 s
FLOW_SAMPLE = f32(8)  # a way's flow is averaged over this many seconds, and as many people
FLOW_MEMORY = f32(20)  # s in which the flow of a way without a queue returns to its capacity
LEAST_FLOW = f32(0.05)  # of the capacity
WAIT_WEIGHT = f32(0.95)  # of two ways that promise the same time, people take the shorter
IN_THE_WAY = f32(0.6)  # m of gap within which someone who has not set off can block a walker
IMPASSE = f32(60)  # s; someone who has not turned back at this cost has no other way
BLOCKED_GROWTH = f32(0.5)  # 1/s: how fast the cost of a blocked way grows

# Choice.
RECONSIDER_TIME = f32(3)  # s between one party's looks at the other ways, on average
CALM_FACTOR = f32(16)  # with no queue on their route, people look this many times less often
NEWS_SECONDS = f32(10)  # but not for this long after a gate has changed, if any exit will do
PAUSE_SHARE, LONGEST_PAUSE = f32(0.1), f32(10)  # of the expected delay, and s, until the next look
GAIN_SECONDS, GAIN_SHARE = f32(2), f32(0.1)  # a switch must save both together
RESOLVE_SECONDS = f32(20)  # people stand by a switch for this long
SQUEEZE_GAIN, SQUEEZE_BREADTH = f32(15), f32(1.5)  # s, and m of Regions.breadth
FOLLOW_LIMIT = f32(30)  # s; people take a way that is this much slower to follow a companion
HISTORY = 8  # how many of its last choices a group remembers
CANDIDATES = 8  # a group chooses among the nearest exits of this many members
EXIT_BLOCK = (
    16  # a table of costs has its exits in blocks of this many, a multiple of the SIMD width
)
GOAL_ROTATION = (
    5  # with more blocks than this, those of other goals are each made anew so much rarer
)

# Gates.
GATE_LAG = f32(0.25)  # s that someone may take over a gate without lowering its flow
GATE_PATIENCE = f32(1)  # s after which the next in turn may pass someone who does not move

# Journeys.
OUTWARD = 1 << 30  # in place of a stage: none is left, and the goal is an exit
# What someone is doing. Only those who are WALKING choose their own ways.
WALKING, QUEUING, NEARING = range(3)  # the last: on the last stretch to their spot
PAST, THROUGH = 3, 4  # until the next update: just past a service point, or through with a stage
STAYING, RIDING, IN_REFUGE = range(5, 8)
# The counts of a place: who is bound for it or in it, who stays there, how many ask for room, and
# the first of those, as their number less OUTWARD.
COUNTS = 4
GUESTS, STAYERS, ASKING, FIRST_ASKING = range(COUNTS)
FREE_DETOUR = f32(3)  # s of walk, beyond the nearest alternative, that people do not count
TIE_BREAK = f32(0.5)  # s; they rank like alternatives at random, within this
IN_VIEW = f32(25)  # m within which people walk straight to a spot that they can see
AT_THE_SPOT = f32(0.25)  # m
CORNERED = f32(0.2)  # of Body.strain
HINDERED = f32(0.3)  # of the free speed; whoever advances more slowly in a place is hindered
# They stop short of their spot after this many s of that, plus as many for each metre to go...
SETTLING, SETTLING_REACH = f32(2), f32(6)  # ...up to this many
BESIDE = f32(2.5)  # m from their spot, within which the companions of those who stay do so too
LINGERING = f32(30)  # s for which a group's stay is drawn out for those who came later
CLEARING = f32(2.5)  # s that people walk on from a check before they wait for companions
FOLLOWING = f32(3)  # m; a companion who is no further behind is not waited for
LONGEST_STAY = f32(120)  # s; a crowded place is shunned no more for a longer stay
LEG_RESOLVE_SECONDS = f32(10)  # s for which people stand by a change of alternative

# Service points.
JOINING = f32(2.5)  # m from the end of a queue, at which people take their turn in it
APPROACHING = f32(8)  # m further back, from where they count toward its wait
MOST_JOINING = 32  # in one update
QUEUE_GAP = f32(0.3)  # m between two bodies in line
IN_LINE = f32(0.2)  # m from their spot that they accept...
KEEPING_PLACE = f32(0.25)  # ...and the share of making room that is left to them there
GIVING_WAY = f32(1.5)  # m that the first in line keeps while the other side is served
OVERTAKEN = f32(3)  # s for which someone is hindered, before they lose their turn to one ahead
MOVING_UP = f32(1)  # s before someone's turn ends, from which those behind step forward
SERVICE_LAG = f32(1)  # s that someone may be late at a point without holding up those behind
MOST_OVERDUE = 3  # so many can be free to pass at once
QUEUE_TAIL = 2  # only the last so many look for a shorter queue
CENTILES = 4096  # a law of service times is kept as so many values

# Lifts and escalators.
IDLE, BOARDING, ALIGHTING = range(3)  # what a car is doing, or is on its way to do
AT_THE_DOOR = f32(0.7)  # m of gap from which people step into a car
HOLDING, LONGEST_HOLD = f32(3), f32(20)  # s: the doors stay open for someone this near; at most
BOARDING_REACH = f32(1)  # m before an escalator, from where people keep the BOARDING_GAP
ESCALATOR_CREDIT = f32(3)  # they come to a halt there once so many have boarded beyond its capacity
RIDING_GAP = f32(0.1)  # m; with less headway riders step back, or a jam would be crushed
