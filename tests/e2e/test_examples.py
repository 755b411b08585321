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
