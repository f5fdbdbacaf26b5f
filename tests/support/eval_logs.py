"""Packs synthetic Inspect logs as `.eval` archives."""

import json
import sys

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

ZSTD, DEFLATE = zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED


def members_of(log):
    """As Inspect writes them: a log that has not ended has only its journal."""
    header = {key: value for key, value in log.items() if key != "samples"}
    members = {"_journal/start.json": {"version": 2, "eval": log["eval"]}}
    summaries = [{key: value for key, value in one.items() if key != "output"} for one in log["samples"]]
    for number, (sample, summary) in enumerate(zip(log["samples"], summaries, strict=True), 1):
        members[f"samples/{sample['id']}_epoch_{sample['epoch']}.json"] = sample
        members[f"_journal/summaries/{number}.json"] = [summary]
    return members if log["status"] == "started" else members | {"summaries.json": summaries, "header.json": header}


def write_eval(path, log, method=ZSTD, instead=None):
    """`instead` has the bytes of members that are to be something else."""
    members = {name: json.dumps(value) for name, value in members_of(log).items()} | (instead or {})
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path
