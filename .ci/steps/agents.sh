#!/usr/bin/env bash
# The hooks and `pcl run` with a scripted agent and model, and a run that is killed at random.
# `just agents` does the first with the real clients.
set -euo pipefail

python3 tools/agents stand-in
python3 tools/agents/kill.py
