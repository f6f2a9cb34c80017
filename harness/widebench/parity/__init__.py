"""Does a port compute what R computes?"""

from widebench.parity.check import Check
from widebench.parity.ports import assert_parity, check_port
from widebench.parity.rules import Rule
from widebench.r.function import RFunction

__all__ = ["Check", "RFunction", "Rule", "assert_parity", "check_port"]
