"""The numbers that both back ends' kernels share. CUDA gets each as a `constexpr` of its name.

docs/model.md and docs/routes.md give the rules that use them.
"""

from numpy import float32 as f32

from gpucrowd.navigation.records import CLEARANCE

FAR = f32(1e9)  # a distance or a time that stands for "none" or "never"
TINY = f32(1e-9)  # keeps a division finite where a parameter of 0 switches a term off

# Slots.
PADDING = 16  # spare slots, so that a SIMD vector can be loaded from the last one in use

# Walking.
CROWD_RADIUS = f32(1.25)  # m within which people sense how crowded it is
AT_EXIT = f32(1.5 * CLEARANCE)  # m; people leave on coming this near to their exit
RUN_OUT = 0.9  # m that people walk on after leaving, uncounted but in the way of those behind
CONVERGING = f32(0.1)  # m; people begin to close up at this convergence, and do fully at twice it

# Meeting other streams. The first four are cosines of the angle between two people's directions.
CROSSING, FULLY_CROSSING = f32(0.85), f32(-0.3)  # `forces.crossing` rises from 0 to 1 between
HEAD_ON = f32(-0.5)
OFF_COURSE = f32(0.75)  # compares two people's Body.course_x and course_y
# People who make for one gap are one stream within GAP_REACH of its jamb, up to WIDEST_GAP (m).
GAP_REACH, WIDEST_GAP = f32(6), f32(3.2)
CROSSER_HEADWAY = f32(0.7)  # the share by which the headway to a crosser counts as longer
PASS_BEHIND = f32(0.5)  # m: the bias toward passing behind a crosser
# Lanes form because an oncomer adds this share less to the crowding that people move away from,
# and because people among other streams spread out by this share less.
LANE_SHARE = f32(0.8)
# To pass others, people turn sideways by TURNED times `squeeze`. Impatience adds TURNED_IMPATIENT.
TURNED, TURNED_IMPATIENT = f32(0.15), f32(0.2)
# Body.strain grows while someone advances at under STANDSTILL m/s, to 1 in STRAIN_TIME s at rest.
STANDSTILL, STRAIN_TIME = f32(0.05), f32(10)
# Looking ahead, people heed collision courses and crossing streams within so many m to each side.
COURSE_WIDTH, STREAM_WIDTH = f32(0.5), f32(1.7)
WIDEST_VEER = f32(0.54)  # the sine of the greatest angle by which people veer
OWN_WEIGHT = f32(0.3)  # what people count for in their own stream; someone just ahead counts 1
ROOM_TO_VEER = f32(0.8)  # m of Regions.breadth; in a narrower region nobody looks ahead

# Standing. Someone's *home* is the point to which they return after making room.
CLEAR_PATH = f32(0.9)  # m to each side of a walker's line, which those who stand step out of
# People are content within AT_HOME metres of home, and within HOME_DRIFT more among walkers.
AT_HOME, HOME_DRIFT = f32(0.3), f32(0.5)
HOMING_SPEED = f32(0.4)  # m/s at which they return
HOMING_BOOST = f32(7)  # among walkers, up to this many times that speed is added

# Groups.
CENTRE_MARGIN = f32(0.05)  # m; a later member is the centre only if this much nearer the centroid
RING_MEMBERS = f32(3)  # so many members fit round the centre at the comfort distance of a pair
FILE_LENGTH = f32(0.6)  # m by which each further member lengthens a group on the move
REJOINED = f32(1.5)  # m of lead over the last member, at which a wait ends
WAITING_BREADTH = f32(1.5)  # m of Regions.breadth; nobody waits in a narrower region
WAITING_CLEARANCE = f32(0.7)  # m; nobody stops to wait nearer than this to a wall or their way
# People/m². Nobody stops to wait at the first density, and those who wait go on at the second.
WAITING_DENSITY, CROWDED_OUT = f32(2), f32(3.5)

# What is measured.
DENSITY_UPDATES = 2  # density is measured at every second update
DENSITY_TIME = 2.0  # s over which density is smoothed
JOINT = f32(1e-3)  # m added at each end of a wall, so that no probe sees anybody through a corner
GRADES = 6  # Fruin's levels of service, A to F
STREAMS, EXACT_RANKS = 2, 256  # see measure_state.Crossings
LEAST_QUEUE = 3  # people who wait at once; fewer make no standing queue
PEAK_UPDATES = 60  # a gap's peak flow is taken over so many updates, which last about 30 s
WAITING_SPEED = 0.3  # m/s; people wait if slower than this and than half their level speed
CONGESTED_DENSITY = 4.0  # people/m²
PROGRESS = f32(0.5)  # m, or less in a slow zone; a run has not stalled if someone gains this much
SLOTS, LEFT, STALLED, PROGRESSED, CHANGED, SHELTERED = range(6)  # the entries of Progress.status

# Steering. A heading is kept until its *slack*, a distance, has been walked.
NO_WAY, UNDECIDED = -1, -2  # in place of a way: none leads out; none has been looked for
WIDEST_SWING = f32(0.85)  # the sine of the greatest turn that people make to clear a corner
# Right beside a corner, the sine of the turn away from it is greater by CORNER_TURN. That fades
# out at CORNER_TURN_REACH times the corner's clearance.
CORNER_TURN, CORNER_TURN_REACH = f32(0.25), f32(1.4)
SLACK_SHARE = f32(0.15)  # the slack is this share of the distance to the nearest corner
# The slack is no less than the least of three: a length, the walk in a time at the free speed, and
# a share of the distance to that corner.
LEAST_SLACK, LEAST_SLACK_TIME, MOST_SLACK_SHARE = f32(0.15), f32(0.12), f32(0.5)
BROAD_WAY = f32(1.6)  # m; people cross a wider way at a slant, toward what comes after it
OBSTRUCTED = f32(0.8)  # they do so too where a wall leaves less than this share of its width clear
ZONE_SLACK = f32(0.05)  # m; the greatest slack in and round a zone, where the speed changes
OVERSTEP = f32(0.15)  # m; whoever is pushed less far out of their region keeps to their way
ZONE_OVERSTEP = f32(0.5)  # m; the same over a zone's border, where no wall is in between
ADRIFT = f32(0.7)  # the cosine between velocity and heading below which someone is carried off
ASTRAY = f32(2)  # m; whoever finds their path this much longer was pushed across another way

# Penalties in a way's toll, in seconds. They are so large that any route without one is cheaper.
SHUT_DOOR = f32(3e3)  # a door that is shut, but will open again
SHUT_EXIT = f32(1e4)  # likewise an exit. The wait for it is added, up to as much again
TOO_NARROW = f32(2e4)  # as much again is added for each 0.1 m that the body is too wide

# Queues.
HELD_UP = f32(0.5)  # of the free speed; whoever advances more slowly is held up
QUEUE_HEAD = f32(1.5)  # m from a way; whoever is nearer is at the head of its queue
ONCOMING = f32(10)  # m from a way; whoever is nearer hinders those who would pass it the other way
ONCOMING_WEIGHT = f32(2)  # each such oncomer costs as much as this many people in the queue
SINGLE_FILE = f32(0.8)  # m; in a narrower way, oncomers can hardly pass
SINGLE_FILE_WEIGHT = f32(12)  # takes the place of ONCOMING_WEIGHT in such a way
AT_A_STANDSTILL = f32(0.98)  # the impatience of someone who has not advanced for about 5 s
FLOW_SAMPLE = f32(8)  # a way's flow is averaged over this many seconds, and as many people
FLOW_MEMORY = f32(20)  # s in which the flow of a way without a queue returns to its capacity
LEAST_FLOW = f32(0.05)  # the lowest estimate of a way's flow, as a share of its capacity
WAIT_WEIGHT = f32(0.95)  # under 1, so that of two equally quick ways people take the shorter
IN_THE_WAY = f32(0.6)  # m of gap within which someone who has not set off can block a walker
IMPASSE = f32(60)  # s of Traffic.blocked; someone who has not turned back by then has no other way
BLOCKED_GROWTH = f32(0.5)  # 1/s: how fast the cost of a blocked way grows

# Choice.
RECONSIDER_TIME = f32(3)  # s between one party's looks at the other ways, on average
CALM_FACTOR = f32(16)  # with no queue on their route, people look this many times less often
# For this long after a gate changes, CALM_FACTOR does not apply to seekers of the quickest exit.
NEWS_SECONDS = f32(10)
# After a look, people pause for this share of their expected delay, up to so many seconds.
PAUSE_SHARE, LONGEST_PAUSE = f32(0.1), f32(10)
GAIN_SECONDS, GAIN_SHARE = f32(2), f32(0.1)  # a switch must save this, plus this share of the wait
RESOLVE_SECONDS = f32(20)  # people stand by a switch for this long
# People push their way out of a queue only to save over SQUEEZE_GAIN seconds, and only where
# Regions.breadth exceeds SQUEEZE_BREADTH.
SQUEEZE_GAIN, SQUEEZE_BREADTH = f32(15), f32(1.5)
FOLLOW_LIMIT = f32(30)  # s; people take a way that is up to this much slower to follow a companion
HISTORY = 8  # how many of its last choices a group remembers
CANDIDATES = 8  # a group chooses among the nearest exits of this many members
EXIT_BLOCK = 16  # a table of costs has its goals in blocks of so many, a multiple of the SIMD width
# With more blocks than this, a block that holds no exit is renewed only once in this many cycles.
GOAL_ROTATION = 5

# Gates with a max_flow.
GATE_LAG = f32(0.25)  # s that someone may take to pass a gate without lowering its flow
GATE_PATIENCE = f32(1)  # s after which the next in turn may pass someone who does not move

# Journeys.
OUTWARD = 1 << 30  # in place of a stage: none is left, and the goal is an exit
# The values of Activity.doing. The kernels rely on their order.
WALKING = 0  # only these people choose their own ways
QUEUING = 1  # at a service point
NEARING = 2  # in the section of a place that holds their spot
PAST = 3  # just past a service point, until the next update
THROUGH = 4  # at the end of a stage, until the next update
STAYING, RIDING, IN_REFUGE = range(5, 8)  # in a place, in a lift, in a refuge
# The counts that are kept for each place.
COUNTS = 4
GUESTS = 0  # people who are bound for it or in it
STAYERS = 1  # people who stay there
ASKING = 2  # people who ask for room in it
FIRST_ASKING = 3  # the lowest person number among those, less OUTWARD so that it is below 0
FREE_DETOUR = f32(3)  # s of walk, beyond the nearest alternative, that people do not count
TIE_BREAK = f32(0.5)  # s; up to this is added at random to each alternative's time
IN_VIEW = f32(25)  # m within which people walk straight to a spot that they can see
AT_THE_SPOT = f32(0.25)  # m within which someone has reached their spot
CORNERED = f32(0.2)  # the Body.strain above which people also try the straight line to their spot
HINDERED = f32(0.3)  # of the free speed; whoever advances more slowly is hindered
# People stop short of their spot once they have been hindered for SETTLING · (1 + d) seconds, where
# d is the distance still to go, up to SETTLING_REACH metres.
SETTLING, SETTLING_REACH = f32(2), f32(6)
BESIDE = f32(2.5)  # m from their spot, within which people may stay if a companion already does
LINGERING = f32(30)  # s for which a group's stay is drawn out for those who came later
CLEARING = f32(2.5)  # s that people walk on from a service point before they wait for companions
FOLLOWING = f32(3)  # m; a companion who is no further behind is not waited for
LONGEST_STAY = f32(120)  # s; a longer stay adds no more to the wait expected at a crowded place
LEG_RESOLVE_SECONDS = f32(10)  # people stand by a change of alternative for this long

# Service points.
JOINING = f32(2.5)  # m from the end of a queue, at which people take their turn in it
APPROACHING = f32(8)  # m further back, from where they count toward its wait
MOST_JOINING = 32  # people who can join one queue in one update
QUEUE_GAP = f32(0.3)  # m between two bodies in line
IN_LINE = f32(0.2)  # m from their spot in line, within which people stand still
KEEPING_PLACE = f32(0.25)  # the share of `making_room` that people keep while in line
GIVING_WAY = f32(1.5)  # m that the first in line stands back while the other side is served
OVERTAKEN = f32(3)  # s for which someone is hindered, before they lose their turn to one ahead
MOVING_UP = f32(1)  # s before someone's turn ends, from which those behind step forward
SERVICE_LAG = f32(1)  # s that someone may be late at a point without holding up those behind
MOST_OVERDUE = 3  # so many people can be free to pass a point at once
QUEUE_TAIL = 2  # only the last so many in a queue look for a shorter one
CENTILES = 4096  # a distribution of service times is kept as so many quantiles

# Lifts and escalators.
IDLE, BOARDING, ALIGHTING = range(3)  # what a car is doing, or is on its way to do
AT_THE_DOOR = f32(0.7)  # m of gap from which people step into a car
# A car's doors stay open for someone within HOLDING s of walk, but for LONGEST_HOLD s at most.
HOLDING, LONGEST_HOLD = f32(3), f32(20)
BOARDING_REACH = f32(1)  # m before an escalator, from where people keep the BOARDING_GAP
ESCALATOR_CREDIT = f32(3)  # people halt there once so many have boarded beyond its capacity
RIDING_GAP = f32(0.1)  # m; with less headway riders step back, or a jam would be crushed
