"""The program of the model's process: llama.cpp's server, on loopback behind a random key."""

import json
import os
import sys

from react_cli.tools.processes import start_watchdog


def main() -> None:
    options = json.loads(sys.stdin.readline())
    start_watchdog()
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        import xllamacpp
    except ImportError as error:  # a library of the system's is missing
        print(error, file=report, flush=True)
        return

    params = xllamacpp.CommonParams()
    params.model.path = options["path"]
    params.n_ctx = options["window"]
    params.api_keys = [options["key"]]
    params.slot_save_path = options["snapshots"] + os.sep
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]
    params.cache_ram_mib = 650  # holds each narrow prompt while the others are in use
    params.n_batch = params.n_ubatch = 128  # a request can be cancelled only between batches
    params.warmup = params.fit_params = params.ui = False
    if len(xllamacpp.get_device_info()) == 1:  # only a CPU
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        # The weights are repacked for the CPU; mapping the file too would hold them twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    server = xllamacpp.Server(params)
    print(server.listening_address, file=report, flush=True)
    sys.stdin.read()
    os._exit(0)
