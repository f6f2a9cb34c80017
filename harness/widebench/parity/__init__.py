"""Does a port compute what R computes?"""

from widebench.methods import Rule
from widebench.parity.ports import assert_parity, check_port
from widebench.parity.verdicts import Check
from widebench.r.function import RFunction

__all__ = ["Check", "RFunction", "Rule", "assert_parity", "check_port"]
