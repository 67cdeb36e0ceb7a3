"""A `llama-server` command for tests: the bundled llama.cpp behind its flags, with a flaw to order."""

import argparse
import os
import resource
import signal
import sys
import threading


def write_program(path, flaw=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{__file__}" --flaw "{flaw}" "$@"\n')
    path.chmod(0o755)
    return path


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("--flaw", "--model", "--host", "--slot-save-path"):
        parser.add_argument(flag)
    given, others = parser.parse_known_args()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if "--list-devices" in others:
        sys.exit(print("Available devices:\n  (none)"))
    if given.flaw == "old":
        sys.exit("error: invalid argument: --ctx-checkpoints")
    if given.flaw == "other processor":
        os.kill(os.getpid(), signal.SIGILL)
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.slot_save_path = given.model, given.slot_save_path + os.sep
    params.hostnames, params.port, params.api_keys = [given.host], 0, [os.environ["LLAMA_API_KEY"]]
    params.n_ctx, params.n_parallel = 4096, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    if given.flaw == "wrong sums":
        params.rope_freq_scale = 1000
    server = xllamacpp.Server(params)
    print(f"listening on {server.listening_address}", flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
