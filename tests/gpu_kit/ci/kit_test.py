"""Makes the GPU kit, and runs it as a bare machine would, without a GPU: kit_test.py BUILD_FOLDER"""

import getpass
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import processes
from privacy import Scrubber
from report import Failure
from wavtune import require_no_fallback

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(sys.argv.pop(1)).resolve()
ABSENT_MODULES = ("accelerate", "datasets", "jiwer", "psutil", "pyarrow", "soundfile", "soxr")


class KitTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.kit = cls.scratch / "the kit"
        subprocess.run([SOURCE / "packaging/gpu-kit.sh", BUILD, cls.kit], check=True)
        cls.bytes = sum(file.stat().st_size for file in cls.kit.rglob("*"))
        blocker = f"import sys\nsys.modules.update(dict.fromkeys({ABSENT_MODULES}))\n"
        (cls.scratch / "sitecustomize.py").write_text(blocker)

    def run_kit(self, *arguments, **variables):
        environment = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "PYTHONPATH": self.scratch}
        environment |= {"OMP_WAIT_POLICY": "PASSIVE", **variables}
        # So long that no machine is too slow.
        command = ["./run", "--seconds", "5000", *arguments]
        status = subprocess.run(command, cwd=self.kit, env=environment).returncode
        return status, json.loads((self.kit / "report.json").read_text())

    def test_it_is_under_50_mib(self):
        self.assertLess(self.bytes, 50 * 2**20)

    def test_every_part_passes_on_a_cpu(self):
        status, report = self.run_kit("--devices", "cpu")
        self.assertEqual((status, report["passed"]), (0, True))
        checks = {name: [check["name"] for check in part["checks"]] for name, part in report["parts"].items()}
        self.assertEqual(len(checks), 14)
        self.assertEqual([len(checks[part]) for part in ("updates", "recovery", "ranks")], [6, 3, 2])
        for name in checks["updates"]:
            limits = [tensor["limit"] for tensor in report["measurements"][name].values()]
            self.assertGreater(len(limits), 40, name)
            self.assertLess(max(limits), 0.2, name)
        self.assertEqual(len(report["figures"]), 17)
        self.assertTrue(all(figure["value"] > 0 for figure in report["figures"].values()))
        for folder in (self.scratch, sys.prefix, "wavtune-kit-"):
            self.assertNotIn(str(folder), json.dumps(report))

    def test_two_ranks_share_a_lone_simulated_card(self):
        stand_ins = BUILD / "bin/stand_ins"
        simulation = {"WAVTUNE_DEVICE_MODULE": stand_ins / "libstand_in_accelerator.so"}
        status, report = self.run_kit("all_reduce", "--devices", "0", LD_LIBRARY_PATH=stand_ins, **simulation)
        (check,) = report["parts"]["all_reduce"]["checks"]
        self.assertEqual((status, check["name"]), (0, "an all-reduce, 2 ranks on one card"))
        self.assertNotIn("GPU-", json.dumps(report))

    def test_a_machine_without_a_gpu_fails(self):
        status, report = self.run_kit("updates", CUDA_VISIBLE_DEVICES="")
        self.assertEqual((status, report["passed"]), (1, False))
        self.assertIn("there is no GPU", report["parts"]["machine"]["checks"][0]["detail"])
        self.assertIn("not run", report["parts"]["updates"]["checks"][0]["detail"])


class PiecesTest(unittest.TestCase):
    def test_a_hung_program_is_ended_with_its_children(self):
        with tempfile.NamedTemporaryFile("r") as pid:
            command = ["sh", "-c", f"sleep 1000 & echo $! >{pid.name}; wait"]
            outcome = processes.run(command, None, time.monotonic() + 2)
            self.assertIn("still running", outcome.fault)
            self.assertRaises(ProcessLookupError, os.kill, int(pid.read()), 0)

    def test_messages_lose_what_is_private(self):
        scrub = Scrubber(["/data/Ann Lee"])
        who = f"{getpass.getuser()} on {socket.gethostname()}"
        self.assertEqual(scrub(f"by {who} at 10.1.2.3"), "by NAME on NAME at ADDRESS")
        self.assertEqual(
            scrub("'/data/Ann Lee/x/a.wav', /srv/ann/b.so: 3 GB/s"), "'.../a.wav', .../b.so: 3 GB/s"
        )
        self.assertEqual(scrub("GPU-1a2b3c4d-0000-4444-8888-123456789abc fails"), "UUID fails")

    def test_a_kernel_that_fell_back_is_a_failure(self):
        self.assertRaises(
            Failure, require_no_fallback, ["FlashAttention, which fails its check on this device"]
        )


if __name__ == "__main__":
    unittest.main()
