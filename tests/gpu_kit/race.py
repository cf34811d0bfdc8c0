"""A random model, its workloads, and each side's time on them."""

from report import require
from specimens import XLSR_53, regularised, write_vocabulary
from workloads import Workload, durations_of, is_timed_enough, seconds_per_epoch

LEARNING_RATE = 5e-5
# Below this rate of a matrix product, as on a T4, fewer updates are timed so that all rows fit the time.
FAST_FLOPS = 100e12


class Race:
    def __init__(self, kit, config=XLSR_53):
        self.kit = kit
        self.precision = kit.precisions[-1]
        self.config = config | kit.size.narrowing | regularised(0.1, 0.05)
        self.model = kit.new_folder()
        write_vocabulary(self.model)
        request = {"folder": self.model, "config": self.config, "product_rows": kit.size.product_rows}
        outcome, answers = kit.ask_hf("hf_setup.py", {**request, "precision": self.precision})
        outcome.require_success()
        self.product_flops = kit.report.measurements["product_flops"] = answers["product_flops"]
        self.updates = 5 if self.product_flops >= FAST_FLOPS else 3

    def label(self, batch):
        return f"{batch * self.kit.size.clip_seconds:g} s an update"

    def workload(self, batch, order="random"):
        durations = durations_of(self.kit.size.clip_seconds, batch, self.updates, order)
        return Workload.of(self.kit.new_folder(), durations, batch)

    def equal_workload(self):
        """The largest update, of clips that need no padding."""
        batch = self.kit.size.batches[-1]
        return Workload.of(self.kit.new_folder(), [self.kit.size.clip_seconds] * batch, batch)

    def result(self, name):
        require(name in self.kit.report.measurements, f"it needs a measurement that is missing: {name}")
        return self.kit.report.measurements[name]

    def speed(self, name):
        return self.result(name)["audio_seconds_per_second"]

    def record(self, name, workload, epoch_seconds, **more):
        speed = workload.audio_seconds / epoch_seconds
        self.kit.report.measurements[name] = {"audio_seconds_per_second": speed, **more}
        return f"{speed:.0f} audio s/s"

    def settings(self, workload, ranks=1):
        return {
            "model_name_or_path": self.model,
            "train_file": workload.manifest,
            "train_sampling_strategy": "sequential",
            "per_device_train_batch_size": workload.batch // ranks,
            "precision": self.precision,
            "learning_rate": LEARNING_RATE,
            "max_steps": 100_000,
            "save_strategy": "no",
            # The clips come round again, but the conv encoder is to be timed, as it is in a first epoch.
            "feature_cache_size": "none",
        }

    def time_wavtune(self, name, workload, wavtune=None, ranks=1, **changes):
        def epoch_ends(run):
            return [step["time"] for step in run.events("step") if step["step"] % workload.updates == 0]

        wavtune = wavtune or self.kit.wavtune
        settings = self.settings(workload, ranks) | changes
        with self.kit.report.check(name) as outcome:
            planned_bytes = wavtune.plan(settings)["peak"]
            run = wavtune.train(
                settings, lambda run: is_timed_enough(epoch_ends(run), self.kit.size.timed_seconds)
            )
            steps = run.events("step")
            require(all(step["loss"] is not None for step in steps), "a loss is not finite")
            heard = sum(step["audio_seconds"] for step in steps[: workload.updates])
            require(
                abs(heard / workload.audio_seconds - 1) < 1e-3, f"an epoch had only {heard:.1f} s of audio"
            )
            outcome.detail = self.record(
                name,
                workload,
                seconds_per_epoch(epoch_ends(run)),
                peak_bytes=max(event["peak"] for event in run.events("memory")),
                planned_bytes=planned_bytes,
            )

    def time_hf(self, training, environment, transcription=None):
        """`training` has the workloads by the names of their measurements."""
        request = {"model": self.model, "precision": self.precision, "learning_rate": LEARNING_RATE}
        request["timed_seconds"] = self.kit.size.timed_seconds
        request["training"] = {name: vars(workload) for name, workload in training.items()}
        request["transcription"] = {name: vars(workload) for name, workload in (transcription or {}).items()}
        process, answers = self.kit.ask_hf("hf_speed.py", request, environment)
        for name, workload in (training | (transcription or {})).items():
            with self.kit.report.check(name) as outcome:
                require(name in answers, process.fault)
                outcome.detail = self.record(name, workload, **answers[name])
