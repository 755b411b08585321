"""The examples have the counts that their comments promise."""
from support import ROOT, RlprofTest


class Examples(RlprofTest):
    def test_products(self):
        program = self.build(ROOT / "examples/products.c")
        for factors in (1, 2, 3):
            with self.subTest(factors):
                done, result = self.profile("--cache", "32K,1M,32M", program, factors)
                self.assertEqual(done.returncode, 0)
                self.assertAlmostEqual(result["total"]["core_intensity"] * 24 / factors, 1, delta=0.02)
                self.assertAlmostEqual(result["total"]["intensity"] * 32 / factors, 1, delta=0.1)
                self.assertEqual(result["total"]["ridge_side"], "memory")

    def test_logistic(self):
        program = self.build(ROOT / "examples/logistic.c", "-O3", "-march=native")
        done, result = self.profile("--backend", "instrument", program)
        self.assertEqual(done.returncode, 0)
        self.assertAlmostEqual(result["total"]["flops"] / (48 * 3 * 200000000), 1, delta=0.001)
        self.assertEqual(result["total"]["ridge_side"], "compute")
        self.assertLess(result["total"]["flops_by_width"]["fp64"]["scalar"], 0.001 * result["total"]["flops"])

    def test_heat(self):
        program = self.build(ROOT / "examples/heat.c")
        runs = [self.profile("--cache", "32K,256K,1M", program, version, 1002, 20) for version in (1, 2, 3)]
        self.assertEqual(len({done.stdout for done, _ in runs}), 1)
        for _, result in runs:
            self.assertAlmostEqual(result["total"]["flops"] / (4 * 1000 * 1000 * 20), 1, delta=0.001)
        self.assertLess(runs[2][1]["total"]["dram_bytes"], 0.7 * runs[1][1]["total"]["dram_bytes"])
