"""Does a port compute what R computes?"""

from widebench.methods import Rule
from widebench.parity.ports import assert_parity, check_port
from widebench.parity.r_function import RFunction
from widebench.parity.verdicts import Check

__all__ = ["Check", "RFunction", "Rule", "assert_parity", "check_port"]
