"""Programs that run much code a few times each, as an interpreter does when it starts."""
import sys

from support import MACHINE_WITH_CORE
from test_functions import FunctionTest

IMPORTS = [sys.executable, "-c", "import argparse, asyncio, decimal, json, unittest"]


class MuchCode(FunctionTest):
    machine = MACHINE_WITH_CORE

    def test_the_translators_page_faults_are_no_cause(self):
        result = self.count(*IMPORTS)
        blamed = sum(cause["count"] for cause in result["total"]["causes"] if cause["cause"] == "page_faults" and "count" in cause)
        # The run's own figure has always left them out.
        self.assertLess(blamed, 1.5 * result["page_faults"])

    def test_functions_that_hardly_ran_still_add_up(self):
        result = self.count(*IMPORTS)
        instructions = sum(function.get("instructions", 0) for function in result["functions"])
        self.assertAlmostEqual(instructions, result["total"]["instructions"], delta=len(result["functions"]))

    def test_one_of_them_can_be_asked_for(self):
        result = self.count("--function", "self:__cxa_finalize", *IMPORTS)
        [function] = [function for function in result["functions"] if function["name"] == "__cxa_finalize"]
        self.assertGreater(function["instructions"], 0)
