"""How large a scenario may be. What one node has memory for is in `testbed.wire.console`."""

from testbed.basics import SECOND

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_STORED_BYTES = 256 * 1024 * 1024  # a result's scenario has each default and group written out
MAX_TEXT_CHARACTERS = 4096
MAX_DEPTH = 32
MAX_ALIASED_VALUES = 500_000
MAX_TOPOLOGY_FILES = 32
MAX_IMPORT_BYTES = 16 * 1024 * 1024  # Cooja stores each mote's EEPROM
MAX_XML_ELEMENTS = 500_000
MAX_IMPORTED_LINKS = 50_000  # they must fit into the result folder's scenario file
MAX_TITLE_LINES = 50
MAX_TRACE_BYTES = 64 * 1024 * 1024
MAX_TRACE_ROWS = 2_000_000
MAX_NOISE_READINGS = 2_000_000
MAX_PATH_BYTES = 16 * 1024 * 1024
MAX_PATH_ROWS = 200_000

MAX_NODES = 5_000
MAX_NETWORKS = 250
MAX_BORDER_ROUTERS = 32  # each takes 4 of the 254 bytes that a mesh has for its network data
MAX_FLOW_MEMBERS = 20_000
MAX_OCCURRENCES = 100_000
MAX_ENDLESS_CLAIMS = 64  # such as the moves of one node that repeat for ever
MAX_EVENT_NODES = 2_000_000
MAX_CONSOLE_BYTES = 380
MAX_NEIGHBOURS = 64
MAX_TIME_NS = 365 * 86_400 * SECOND
MAX_DISTANCE_M = 1_000_000
MAX_SEED = 2**64 - 1
MAX_COUNT = 1_000_000_000
MAX_MESSAGE_BYTES = 1024 * 1024
