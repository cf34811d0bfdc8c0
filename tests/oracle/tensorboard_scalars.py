"""What TensorBoard reads.

Request: {"folder": its --logdir}. Reply: {run: {tag: [[time, step, value as text], ...]}}.
"""

import json
import sys

from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

runs = EventMultiplexer().AddRunsFromDirectory(json.load(sys.stdin)["folder"]).Reload()
reply = {
    run: {
        tag: [[point.wall_time, point.step, str(point.value)] for point in runs.Scalars(run, tag)]
        for tag in tags["scalars"]
    }
    for run, tags in runs.Runs().items()
}
json.dump(reply, sys.stdout)
