"""Trains on two CPU ranks under the launchers that CI lacks, and compares the losses with one rank's.

deepspeed   needs `deepspeed` to be importable
namespaces  two hosts, each a network namespace; needs root and iproute2
slurm       one node in such a namespace; also needs Debian's slurmctld, slurmd, slurm-client and munge
requeue     on that node, a job of --slurm_minutes saves before its limit, requeues and goes on
"""

import argparse
import contextlib
import json
import math
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

from transformers import Wav2Vec2Config, Wav2Vec2Model

ADDRESSES = ["10.77.0.1", "10.77.0.2"]
LIMIT_SECONDS = 180


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def run_together(*commands):
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(running(command)) for command in commands]
        return [process.wait(LIMIT_SECONDS) for process in processes]


def wait_until(condition):
    deadline = time.monotonic() + LIMIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


class Workbench:
    def __init__(self, wavtune, folder):
        self.wavtune = wavtune
        self.folder = folder
        config = Wav2Vec2Config(
            hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
        )
        config.update(
            {"conv_dim": [16] * 7, "attention_dropout": 0, "activation_dropout": 0, "hidden_dropout": 0}
        )
        config.update({"final_dropout": 0})
        Wav2Vec2Model(config).save_pretrained(folder / "model")
        noise = random.Random(1)
        with open(folder / "clips.jsonl", "w") as manifest:
            for index in range(12):
                with wave.open(str(folder / f"{index}.wav"), "wb") as clip:
                    clip.setparams((1, 2, 16000, 0, "NONE", ""))
                    clip.writeframes(noise.randbytes(2 * noise.randrange(12000, 24000)))
                print(json.dumps({"audio_filepath": f"{index}.wav", "text": "a cab"}), file=manifest)
        assert run_together(self.command("alone", clips_per_rank=4)) == [0]

    def command(self, name, clips_per_rank=2, steps=8):
        options = {
            "model_name_or_path": self.folder / "model",
            "train_file": self.folder / "clips.jsonl",
            "output_dir": self.folder / name,
            "devices": "cpu",
            "max_steps": steps,
            "per_device_train_batch_size": clips_per_rank,
            "learning_rate": 1e-3,
            "ddp_timeout": 30,
        }
        return [self.wavtune, "train", *(f"--{option}={value}" for option, value in options.items())]

    def events(self, name, kind):
        file = self.folder / name / "events.jsonl"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def check(self, name, *launchers):
        statuses = run_together(*([*launcher, *self.command(name)] for launcher in launchers))
        assert not any(statuses), f"{name}: exit statuses {statuses}"
        devices = self.events(name, "start")[0]["devices"]
        assert len(devices) == 2, devices
        for step, expected in zip(self.events(name, "step"), self.events("alone", "step"), strict=True):
            assert math.isclose(step["loss"], expected["loss"], rel_tol=1e-4), (name, step, expected)
        print(f"ok: {name}, on {', '.join(devices)}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def check_deepspeed(bench):
    launcher = [
        sys.executable,
        "-m",
        "deepspeed.launcher.runner",
        "--no_python",
        f"--master_port={free_port()}",
    ]
    launcher.append("--master_addr=127.0.0.1")  # or it asks over SSH
    bench.check("deepspeed-num_gpus", [*launcher, "--num_gpus=2"])
    # Without GPUs, deepspeed counts no slots unless a host file gives them.
    hosts = bench.folder / "hostfile"
    hosts.write_text("localhost slots=4\n")
    bench.check(
        "deepspeed-include", [*launcher, f"--hostfile={hosts}", "--no_ssh_check", "--include=localhost:1,3"]
    )


@contextlib.contextmanager
def two_hosts():
    """Yields the words that run a command on each. They reach each other and nothing else."""
    names = [f"wavtune-{os.getpid()}-{index}" for index in range(2)]
    with contextlib.ExitStack() as stack:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        steps = [f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}"]
        for name, address in zip(names, ADDRESSES, strict=True):
            steps += [f"-n {name} address add {address}/24 dev wire"]
            steps += [f"-n {name} link set {interface} up" for interface in ("lo", "wire")]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        yield [["ip", "netns", "exec", name] for name in names]


def check_namespaces(bench):
    with two_hosts() as hosts:
        torchrun = [
            sys.executable,
            "-m",
            "torch.distributed.run",
            "--nnodes=2",
            f"--master-addr={ADDRESSES[0]}",
        ]
        bench.check(
            "two-hosts-torchrun",
            *([*host, *torchrun, f"--node-rank={rank}", "--no-python"] for rank, host in enumerate(hosts)),
        )
        by_hand = [
            [*host, "env", f"RANK={rank}", "WORLD_SIZE=2", f"MASTER_ADDR={ADDRESSES[0]}"]
            for rank, host in enumerate(hosts)
        ]
        bench.check("two-hosts-by-hand", *by_hand)

        endless = [*bench.command("cut", steps=10**6), "--ddp_timeout=10"]
        with running([*by_hand[0], *endless]) as leader, running([*by_hand[1], *endless]) as follower:
            wait_until(lambda: bench.events("cut", "step"))
            subprocess.run([*hosts[1], "ip", "link", "set", "wire", "down"], check=True)
            assert leader.wait(LIMIT_SECONDS) == follower.wait(LIMIT_SECONDS) == 1
        assert bench.events("cut", "error")[0]["message"].startswith("rank 1 ")
        print("ok: a cut cable ends both hosts, and rank 1 is named")


@contextlib.contextmanager
def slurm_node(bench):
    """Yields the words that run a command on it."""
    state = Path(tempfile.mkdtemp(dir=bench.folder))
    node = socket.gethostname().split(".")[0]
    (state / "slurm.conf").write_text(f"""
        ClusterName=wavtune
        SlurmctldHost={node}({ADDRESSES[0]})
        SlurmUser=root
        AuthInfo=socket={state}/munge.socket,cred_expire=10
        StateSaveLocation={state}
        SlurmdSpoolDir={state}
        SlurmctldPidFile={state}/slurmctld.pid
        SlurmdPidFile={state}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        SlurmdParameters=config_overrides
        NodeName={node} NodeAddr={ADDRESSES[0]} CPUs=2
        PartitionName=all Nodes={node} Default=YES
    """)
    # Nothing above uses cgroups, but slurmd would look for their version, and the namespace shows none.
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    subprocess.run(["mungekey", f"--keyfile={state}/munge.key"], check=True)
    munge_files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munged = ["munged", "--foreground", "--force"]
    munged += [f"--{option}={state}/munge.{ending}" for option, ending in munge_files.items()]
    with two_hosts() as hosts, running(munged):
        wait_until((state / "munge.socket").exists)
        host = [*hosts[0], "env", f"SLURM_CONF={state}/slurm.conf"]
        with running([*host, "slurmctld", "-D"]), running([*host, "slurmd", "-D"]):
            yield host


def check_slurm(bench):
    with slurm_node(bench) as host:
        bench.check("srun", [*host, "srun", "--ntasks=2", "--immediate=40"])


def check_requeue(bench):
    with slurm_node(bench) as host:

        def state():
            status = subprocess.check_output([*host, bench.wavtune, "status", bench.folder / "job", "--json"])
            return json.loads(status)["state"]

        wait_until(lambda: subprocess.run([*host, "sinfo"], capture_output=True).returncode == 0)
        job = ["--slurm_minutes=2", "--slurm_gpus=0", "--slurm_cpus=1", "--save_strategy=no"]
        subprocess.run([*host, *bench.command("job", steps=10**7), *job], check=True)
        wait_until(lambda: bench.events("job", "end"))
        assert state() == "preparing"
        saved = bench.events("job", "checkpoint")[-1]["step"]
        wait_until(lambda: bench.events("job", "step")[-1]["step"] > saved)
        assert [start["step"] for start in bench.events("job", "start")] == [0, saved]
        assert state() == "running"
        subprocess.run([*host, bench.wavtune, "stop", bench.folder / "job"], check=True)
        assert state() == "stopped"
        print(f"ok: the job saved at step {saved}, was requeued, and went on from there")


def main():
    checks = {
        "deepspeed": check_deepspeed,
        "namespaces": check_namespaces,
        "slurm": check_slurm,
        "requeue": check_requeue,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("launchers", nargs="+", choices=checks)
    parser.add_argument("--wavtune", type=Path, default=Path(__file__).parents[2] / "build/bin/wavtune")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WAVTUNE_STATE"] = f"{folder}/state"
        bench = Workbench(arguments.wavtune.resolve(), Path(folder))
        for name in arguments.launchers:
            checks[name](bench)


if __name__ == "__main__":
    main()
